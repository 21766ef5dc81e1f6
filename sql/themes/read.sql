-- Grain: one row a placement in wanted, with its post's text and vector.
select
    wanted.topic,
    wanted.post_id,
    wanted.created_at,
    wanted.day,
    wanted.theme_id,
    wanted.fit,
    p.language,
    v.vector,
    left(p.text, 1000) as text
from wanted
inner join span_posts as p
    on wanted.topic = p.topic and wanted.post_id = p.id and wanted.created_at = p.created_at
inner join span_vectors as v on p.topic = v.topic and p.day = v.day and md5(p.text) = v.text_digest
order by p.created_at, p.id
