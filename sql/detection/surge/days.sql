-- noqa: disable=AM04
-- Grain: one row a newly judged topic and day, but for those that keep their old rows.
-- Inputs: judged (rows of surge_days), kept (topic, day), surge_days and breakout_days.
with standing as (
    select k.*
    from kept as k
    semi join surge_days as d on k.topic = d.topic and k.day = d.day
),

explained as (
    select
        topic,
        day,
        min(alarmed_at) as alarmed_at
    from breakout_days
    group by topic, day
)

-- An alarm that belongs to no breakout is the whole topic's.
select
    j.* replace (
        j.by_counts or (j.alarmed_at is not null and e.alarmed_at is null) as by_counts,
        least(j.alarmed_at, e.alarmed_at) as alarmed_at
    )
from judged as j
anti join standing as s on j.topic = s.topic and j.day = s.day
left join explained as e on j.topic = e.topic and j.day = e.day
order by j.day
