-- Grain: one row a topic whose posts change when the import $import is taken back.
with own as (
    select
        topic,
        id,
        created_at
    from posts
    where import_id = $import
),

also_brought as (
    select
        topic,
        post_id as id,
        post_time as created_at
    from repeats
    where import_id != $import
),

verdicts as (
    select
        own.topic,
        $has_successor
        or (own.topic, own.id, own.created_at) in (
            select (b.topic, b.id, b.created_at) from also_brought as b
        )
        or (own.topic, own.created_at::date) in (
            select (r.topic, r.day) from repeated_days as r
            where r.import_id::bigint > $import::bigint
        ) as stays
    from own
),

-- A post's first version is kept only once another has changed it.
changed as (
    select mine.topic
    from repeats as mine
    inner join posts
        on
            mine.topic = posts.topic and mine.post_id = posts.id
            and mine.post_time = posts.created_at
    inner join repeats as earliest
        on
            mine.topic = earliest.topic and mine.post_id = earliest.post_id
            and mine.post_time = earliest.post_time
            and posts.import_id is not distinct from earliest.import_id
    where
        mine.import_id = $import and posts.import_id is distinct from $import and not $has_successor
        and (mine.created_at, mine.text, mine.sentiment)
        is distinct from (earliest.created_at, earliest.text, earliest.sentiment)
)

select
    topic,
    count(*) filter (not stays) as removed,
    count(*) filter (stays) as staying,
    count(*) filter (stays is null) as reverted
from (
    select * from verdicts
    union all by name
    select * from changed
) as affected
group by topic
order by topic
