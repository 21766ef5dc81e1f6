-- Grain: one row a topic and day that is not learned from. Inputs: marked_days and recent_segments.
select
    topic,
    day
from marked_days
where not learn
union
select
    topic,
    day
from recent_segments
where incomplete or frozen
