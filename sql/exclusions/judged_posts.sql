-- Grain: one row a post of part_posts, with what the rules judge it by.
select
    p.row,
    p.topic,
    p.day,
    p.author,
    p.text,
    p.excluded_by,
    p.text is null and exists (
        select 1 from forgotten as f
        where p.day < f.text_before and coalesce(p.topic = f.topic, true)
    ) as is_erased
from part_posts as p
