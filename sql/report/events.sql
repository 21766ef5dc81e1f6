-- Grain: one row an event that began by $until, with its last day so far.
-- Inputs: drift_events, marked_days, and chosen (topic, stars).
-- Events of the period come first, the most severe leading; then the others, the latest leading.
with dated as (
    select
        e.*,
        c.stars,
        e.latest_day as last_day
    from drift_events as e
    inner join chosen as c on e.topic = c.topic
    where e.started_on <= $until
),

known as (
    select
        d.event_id,
        count(*) as known_days,
        min(m.note) as known_note
    from dated as d
    inner join marked_days as m on d.topic = m.topic and m.day between d.started_on and d.last_day
    where not m.alert
    group by d.event_id
)

select
    d.*,  -- noqa: AM04
    k.known_note,
    coalesce(k.known_days, 0) as known_days,
    d.last_day >= $since as in_period,
    coalesce(d.mark != 'real', k.known_days > d.last_day - d.started_on, false) as explained
from dated as d
left join known as k on d.event_id = k.event_id
order by
    in_period desc,
    if(in_period, null, d.last_day) desc,
    explained asc, d.severity desc, d.p_value asc, d.event_id asc
