-- Grain: one row a post of `side` that is not yet paired, with what the looser rules compare.
-- Inputs: side (incoming or held posts) and taken (the places that are paired).
with plain as (
    select
        side.*,
        plain_text(side.text) as plain
    from side
    anti join taken on side.place = taken.place
)

select
    place,
    topic,
    id,
    t,
    day,
    sentiment,
    source,
    import_id is null as is_of_format_1,
    coalesce(import_id, 'file ' || source) as delivery,
    time_unit(created_at) as unit,
    is_own_id(id) as has_id,
    is_distinctive(plain, sentiment) as distinctive,
    if(plain is null, null, hash(plain)) as gist,
    if(author is null, null, hash(author_key(author))) as who
from plain
