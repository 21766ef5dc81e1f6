-- Grain: one row a counted post with text, of $topic or of any. Its vector may be missing.
select
    p.topic,
    p.id as post_id,
    p.created_at,
    p.day,
    p.sentiment,
    p.text,
    p.url,
    v.vector
from span_posts as p
left join span_vectors as v on p.topic = v.topic and p.day = v.day and md5(p.text) = v.text_digest
where p.text is not null and coalesce(p.topic = $topic, true)
