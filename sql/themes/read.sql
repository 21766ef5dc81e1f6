-- Grain: one row a placement in wanted, with its post's text and vector.
-- Posts come first: left to itself, DuckDB may pair every placement with every vector of its topic.
with placed as materialized (
    select
        wanted.topic,
        wanted.post_id,
        wanted.created_at,
        wanted.day,
        wanted.theme_id,
        wanted.fit,
        p.language,
        md5(p.text) as text_digest,
        left(p.text, 1000) as text
    from wanted
    inner join span_posts as p
        on wanted.topic = p.topic and wanted.post_id = p.id and wanted.created_at = p.created_at
)

select
    p.topic,
    p.post_id,
    p.created_at,
    p.day,
    p.theme_id,
    p.fit,
    p.language,
    v.vector,
    p.text
from placed as p
inner join span_vectors as v
    on p.topic = v.topic and p.day = v.day and p.text_digest = v.text_digest
order by p.created_at, p.post_id
