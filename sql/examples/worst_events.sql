/* Which events were the worst?
The 20 falls that affected most posts, false alarms aside, each with its main theme. */
select
    e.topic,
    e.alarmed_at,
    e.negative_during,
    t.item as theme,
    e.mark,
    e.event_id,
    round(e.severity) as severity
from drift_events as e
left join drift_evidence as t on e.event_id = t.event_id and t.kind = 'theme' and t.rank = 1
where e.direction = 'down' and e.mark is distinct from 'false-alarm'
order by e.severity desc, e.event_id asc
limit 20
