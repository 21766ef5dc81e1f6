-- Grain: one row a topic whose posts lose their text, with their number.
-- Inputs: posts and named (which are erased whole).
select
    p.topic,
    count(*) as n_posts
from posts as p
anti join named as n on p.topic = n.topic and p.id = n.post_id and p.created_at = n.post_time
where
    coalesce(p.topic = $topic, true) and p.day < $text_before::date
    and (p.text is not null or p.url is not null or p.reach is not null or p.attributes is not null)
group by p.topic
