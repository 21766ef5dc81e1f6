/* Which events came from a few voices?
One row an event that bursts of copies, reposts or authors made a quarter or more of, or that an
exclusion rule would remove. */
select
    e.topic,
    e.started_on,
    v.of_change,
    v.item as verdict,
    r.item as suggested_rule
from drift_events as e
left join drift_evidence as v on e.event_id = v.event_id and v.kind = 'verdict'
left join drift_evidence as r on e.event_id = r.event_id and r.kind = 'rule'
where v.of_change >= 0.25 or r.item is not null
order by e.started_on desc, e.topic asc
