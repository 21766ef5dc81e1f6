-- Grain: one row a counted post of wanted (topic) that has a vector, and was never placed.
select
    p.topic,
    p.id as post_id,
    p.created_at,
    p.day,
    v.vector
from span_posts as p
inner join span_vectors as v on p.topic = v.topic and p.day = v.day and md5(p.text) = v.text_digest
semi join wanted on p.topic = wanted.topic
anti join span_placements as seen
    on p.topic = seen.topic and p.id = seen.post_id and p.created_at = seen.created_at
order by p.topic, p.created_at, p.id
