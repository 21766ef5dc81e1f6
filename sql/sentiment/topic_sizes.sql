-- One row a chosen topic with posts.
select
    topic,
    count(*) as posts,
    count(distinct day) as days,
    count(text) as texts
from posts
where list_contains($topics::varchar[], topic)
group by topic
order by topic
