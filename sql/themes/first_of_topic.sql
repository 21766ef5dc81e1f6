-- Grain: one row of the first $most placements of $topic.
select
    topic,
    post_id,
    created_at,
    day,
    theme_id,
    fit
from placements
where topic = $topic
order by created_at, post_id
limit $most
