-- Grain: one row a post that $ids or $authors name, with the id that names it.
-- Another export may have brought a post under another id, which counts if no post has that id.
with versions as (
    select
        topic,
        id as post_id,
        created_at as post_time,
        id,
        author,
        hash(created_at, author, coalesce(text, sentiment::varchar)) as content,
        false as is_alias
    from posts
    union all
    select
        topic,
        post_id,
        post_time,
        id,
        author,
        hash(post_time) as content,
        true as is_alias
    from repeats
)

select distinct
    topic,
    post_id,
    post_time,
    content,
    if(is_unique_id(id), null, base_id(id)) as short_id
from versions
where
    coalesce(topic = $topic, true) and (
        id in (select unnest($ids::varchar[]))
        or ($at::timestamptz is null and base_id(id) in (select unnest($ids::varchar[])))
    )
    and coalesce(post_time = $at::timestamptz, true)
qualify is_unique_id(id) or is_alias = min(is_alias) over (partition by base_id(id))
union
select
    topic,
    post_id,
    post_time,
    null as content,
    null as short_id
from versions
where
    coalesce(topic = $topic, true)
    and author_key(author) in (select author_key(unnest($authors::varchar[])))
