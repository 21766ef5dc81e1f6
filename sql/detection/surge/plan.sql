-- Grain: one row a topic with days. Its hours are judged from start to through.
select
    topic,
    first_day,
    built_through,
    coalesce(retired, false) as retired,
    coalesce(scored_through + 1, first_day) as start,
    case
        when retired then built_through
        when max(last_day) over () >= $today::date - $live_days::integer then $today::date
        else built_through
    end as through
from topics
where first_day is not null
order by topic
