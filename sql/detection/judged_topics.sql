-- Grain: one row a topic whose events may have changed. Inputs: plan (topic, start, through).
-- A topic with no day to judge may have lost the last days of an event.
select
    p.topic,
    p.start
from plan as p
where
    p.start <= p.through or exists (
        select 1 from drift_events as e
        where e.topic = p.topic and coalesce(e.ended_on + 7, p.start) >= p.start
    )
