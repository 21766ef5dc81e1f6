-- Grain: one row a topic with days. Its mood is judged from start to built_through.
select
    topic,
    first_day,
    built_through,
    coalesce(scored_through + 1, first_day) as start
from topics
where first_day is not null
order by start, topic
