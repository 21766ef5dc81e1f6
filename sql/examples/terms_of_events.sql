/* What was each event about?
One row an event, with the terms that rose, the strongest first. */
with risen as (
    select
        event_id,
        string_agg(item, ', ' order by rank) as terms
    from drift_evidence
    where kind = 'term' and during > before
    group by event_id
)

select
    e.topic,
    e.started_on,
    e.kind,
    r.terms,
    round(e.size, 2) as size
from drift_events as e
left join risen as r on e.event_id = r.event_id
order by e.started_on desc, e.topic asc
