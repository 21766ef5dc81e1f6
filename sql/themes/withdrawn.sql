-- Grain: one row a placement whose post is gone or excluded, or has lost its text or its day.
select
    seen.topic,
    seen.post_id,
    seen.created_at,
    seen.theme_id
from span_placements as seen
anti join span_posts as p
    on
        seen.topic = p.topic
        and seen.post_id = p.id
        and seen.created_at = p.created_at
        and seen.day = p.day
        and p.text is not null
