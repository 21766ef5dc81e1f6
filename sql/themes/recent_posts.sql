-- Grain: one row of the last $most placements of $topic up to the time $until.
select
    topic,
    post_id,
    created_at,
    day,
    theme_id,
    fit
from span_placements
where topic = $topic and created_at <= $until
order by created_at desc, post_id desc
limit $most
