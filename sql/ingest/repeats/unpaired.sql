-- Grain: one row a post, incoming or earlier, that no id has paired, without its text.
-- Inputs: incoming, earlier and pairs. Texts are costly to clean, so that waits for $with_keys.
with both_sides as not materialized (
    select
        *,
        true as is_new
    from incoming
    where
        place not in (select pairs.new_place from pairs)
        and topic in (select nearby.topic from nearby)
    union all by name
    select
        *,
        false as is_new
    from earlier
    where place not in (select pairs.old_place from pairs)
)

select
    place,
    is_new,
    is_own,
    topic,
    t,
    day,
    score,
    text_hash,
    text_length,
    attributes_hash,
    is_erased,
    coalesce(import_id, source) as delivery,
    time_unit(created_at) as unit,
    is_source_id(id) as has_id,
    if(author is null, null, hash(author_key(author))) as author_hash,
    if($with_keys and text is not null, hash(text_key(text)), null) as text_key
from both_sides
