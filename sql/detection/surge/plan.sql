-- Grain: one row a topic with days. Its hours are judged from start to through.
-- A topic that was scored before there were surges has its history judged in silence.
with judged as (
    select
        topic,
        max(day) filter (where silent) as silent_through
    from surge_days
    group by topic
)

select
    t.topic,
    t.first_day,
    t.built_through,
    coalesce(t.retired, false) as retired,
    if(j.topic is null, t.first_day, coalesce(t.scored_through + 1, t.first_day)) as start,
    if(j.topic is null, t.scored_through, j.silent_through) as silent_through,
    case
        when t.retired then t.built_through
        when max(t.last_day) over () >= $today::date - $live_days::integer then $today::date
        else t.built_through
    end as through
from topics as t
left join judged as j on t.topic = j.topic
where t.first_day is not null
order by t.topic
