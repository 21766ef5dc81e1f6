-- Grain: one row a topic and day that a surge may cover or end on.
-- Inputs: recent_days (of surge_days) and reach (topic, reach).
with days as (
    select
        d.* exclude (hourly_posts, hourly_negative),  -- noqa: RF02
        d.day <= coalesce(t.built_through, d.day - 1) as closed,
        coalesce(t.retired, false) as retired
    from recent_days as d
    inner join reach as r on d.topic = r.topic
    inner join topics as t on d.topic = t.topic
    where d.day >= r.reach
)

select *  -- noqa: AM04
from days
qualify count(alarmed_at) over (
    partition by topic order by day rows between $days_after preceding and 1 following
) > 0
