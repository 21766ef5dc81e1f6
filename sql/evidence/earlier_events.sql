-- Grain: one row a brief event in the topics of events (topic) that ended on $since or later.
select
    passed.topic,
    passed.started_on,
    passed.ended_on
from drift_events as passed
semi join events on passed.topic = events.topic
where passed.kind in ('surge', 'spike') and passed.ended_on >= $since
