-- Grain: one row a post of `side` that is not yet paired, with what the looser rules compare.
-- Inputs: side (incoming or held posts), taken (the places that are paired) and held_versions.
with retimed as (
    select
        topic,
        post_id,
        post_time,
        min(import_id) filter (created_at = post_time) as import_id
    from held_versions
    group by topic, post_id, post_time
    having min(created_at) != max(created_at)
),

plain as (
    select
        side.*,
        retimed.import_id as retimed_by,
        plain_text(side.text) as plain
    from side
    anti join taken on side.place = taken.place
    left join retimed
        on
            side.topic = retimed.topic and side.id = retimed.post_id
            and side.created_at = retimed.post_time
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
    coalesce(retimed_by, delivery) as timed_by,
    time_unit(created_at) as unit,
    is_own_id(id) as has_id,
    is_distinctive(plain, sentiment) as distinctive,
    if(plain is null, null, hash(plain)) as gist,
    if(author is null, null, hash(author_key(author))) as who
from plain
