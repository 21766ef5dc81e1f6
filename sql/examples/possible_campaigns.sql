/* Which events came from a few voices?
One row an event that bursts of copies, reposts or authors made a quarter or more of. */
select
    e.topic,
    e.started_on,
    v.of_change,
    v.item as verdict
from drift_events as e
inner join drift_evidence as v on e.event_id = v.event_id
where v.kind = 'verdict' and v.of_change >= 0.25
order by e.started_on desc, e.topic asc
