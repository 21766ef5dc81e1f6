-- Grain: one row an event, or the mark of a withdrawn one, which can still be changed or removed.
select
    m.mark,
    m.note,
    coalesce(e.event_id, m.event_id) as event_id,
    coalesce(e.topic, m.topic) as topic,
    coalesce(e.started_on, m.started_on) as started_on,
    if(e.event_id is null, m.ended_on, e.ended_on) as ended_on,
    coalesce(e.kind, m.event_kind) as event_kind,
    coalesce(e.theme_id, m.theme_id) as theme_id,
    if(e.event_id is null, 'The event has been withdrawn.', e.summary) as summary  -- noqa: RF04
from drift_events as e
full join marks as m on e.event_id = m.event_id
