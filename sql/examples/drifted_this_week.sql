/* What drifted this week?
One row an event that lasted into the last seven scored days, the most severe first. */
with latest as (
    select max(day) as last_day from drift_scores
),

verdicts as (
    select
        event_id,
        item
    from drift_evidence
    where kind = 'verdict'
)

select
    e.topic,
    e.started_on,
    e.ended_on,
    e.alarmed_at,
    e.summary,
    v.item as verdict,
    e.mark,
    e.event_id
from drift_events as e
cross join latest as l
inner join topics as t on e.topic = t.topic
left join verdicts as v on e.event_id = v.event_id
where coalesce(e.ended_on, t.last_day) > l.last_day - 7
order by e.severity desc, e.p_value asc, e.event_id asc
