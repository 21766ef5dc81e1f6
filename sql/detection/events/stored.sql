-- noqa: disable=AM04
-- Grain: one row a stored event that is found again, or withdrawn.
-- Inputs: drift_events, topics, and reach (topic, reach).
select e.*
from drift_events as e
left join topics as t on e.topic = t.topic
left join reach as r on e.topic = r.topic
where
    t.first_day is null
    or e.detected_on < t.first_day
    or greatest(coalesce(e.ended_on, date '9999-12-31'), e.detected_on) >= r.reach
