-- Grain: one row a theme of wanted (theme_id) and one of $most posts drawn fairly from it.
select
    placements.topic,
    placements.post_id,
    placements.created_at,
    placements.day,
    placements.theme_id,
    placements.fit
from placements
semi join wanted on placements.theme_id = wanted.theme_id
where placements.topic = $topic
qualify row_number() over (
    partition by placements.theme_id order by md5(placements.post_id), placements.created_at
) <= $most
