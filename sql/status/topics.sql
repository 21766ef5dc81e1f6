-- One row a topic. Its last post may be of a day that a failed run left unbuilt.
with waiting as (
    select
        topic,
        max(day) as last_day
    from unbuilt
    where day <= $today
    group by topic
)

select
    topics.topic,
    topics.scorer,
    topics.scored_through,
    topics.first_day,
    greatest(topics.last_day, waiting.last_day) as last_post_on,
    coalesce(topics.retired, false) as retired
from topics
left join waiting on topics.topic = waiting.topic
order by topics.topic
