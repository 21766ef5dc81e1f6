-- noqa: disable=AM04
-- Grain: one row a mark whose event is gone, with the id of the unmarked event that takes it over.
with latest_marks as (
    select distinct on (e.event_id)
        m.* replace (e.event_id as event_id),
        m.event_id as old_id,
        e.started_on as successor_started_on
    from marks as m
    inner join drift_events as e on m.topic = e.topic
    where
        m.event_id not in (select drift_events.event_id from drift_events)
        and e.event_id not in (select marks.event_id from marks)
        and (m.event_kind is not distinct from 'trend') = (e.kind = 'trend')
        and (m.event_kind is not distinct from 'silence') = (e.kind = 'silence')
        and coalesce(m.theme_id = e.theme_id, true)
        and m.started_on <= coalesce(e.ended_on, 'infinity')
        and e.started_on <= coalesce(m.ended_on, 'infinity')
    order by e.event_id asc, m.marked_at desc, old_id asc
)

select distinct on (old_id) * exclude (successor_started_on)
from latest_marks
order by old_id, successor_started_on, event_id
