-- Grain: one row a theme and day with posts.
select
    t.theme_id,
    t.topic,
    t.day,
    count(*) as n_posts,
    count(p.sentiment) as n_scored,
    round(avg(p.sentiment), 6) as mean_sentiment
from span_post_themes as t
inner join span_posts as p on t.topic = p.topic and t.post_id = p.id and t.created_at = p.created_at
group by all
