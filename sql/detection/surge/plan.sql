-- Grain: one row a topic with days. Its hours are judged from start to through.
-- Days whose text was erased keep their breakouts, so the text is judged from text_start.
select
    t.topic,
    t.first_day,
    t.built_through,
    coalesce(t.retired, false) as retired,
    coalesce(t.scored_through + 1, t.first_day) as start,
    greatest(start, (
        select max(f.text_before) from forgotten as f
        where coalesce(f.topic, t.topic) = t.topic
    )) as text_start,
    case
        when t.retired then t.built_through
        when max(t.last_day) over () >= $today::date - $live_days::integer then $today::date
        else t.built_through
    end as through
from topics as t
where t.first_day is not null
order by t.topic
