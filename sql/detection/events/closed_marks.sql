-- noqa: disable=AM04
-- Grain: one row a mark whose event has just ended or been withdrawn.
-- From now on it keeps its days, whatever rescoring does.
select m.* replace (greatest(m.started_on, coalesce(e.ended_on, t.built_through)) as ended_on)
from marks as m
inner join topics as t on m.topic = t.topic
left join drift_events as e on m.event_id = e.event_id
where m.ended_on is null and (e.ended_on is not null or e.event_id is null)
