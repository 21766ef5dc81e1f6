-- Grain: one row of `forgotten` for what a request erases.
-- Inputs: named (posts), blanked (rejected rows), posts and repeats.
with erased as (
    select
        p.topic,
        p.id,
        p.created_at,
        p.text,
        p.sentiment
    from posts as p
    semi join named as n on p.topic = n.topic and p.id = n.post_id and p.created_at = n.post_time
    union
    select
        v.topic,
        v.id,
        v.created_at,
        v.text,
        v.sentiment
    from repeats as v
    semi join named as n
        on v.topic = n.topic and v.post_id = n.post_id and v.post_time = n.post_time
),

ids as (
    select id from erased
    union
    select unnest($ids::varchar[]) as id
),

digests as (
    select post_digest(id, created_at) as digest from erased
    where $topic::varchar is null
    union
    select id_digest(id) as digest from ids
    where is_unique_id(id)
    union
    select author_digest(unnest($authors::varchar[])) as digest
    union
    select 'row ' || digest as digest from blanked
)

select distinct on (digest, topic)
    post_digest(id, created_at) as digest,
    topic,
    created_at,
    id_digest(id) as id_digest,
    text_digest(text) as text_digest,
    score_digest(sentiment) as score_digest
from erased
union all by name
select
    digest,
    $topic::varchar as topic
from digests
union all by name
select
    'text' as digest,
    $topic::varchar as topic,
    $text_before::date as text_before
where $text_before::date is not null
