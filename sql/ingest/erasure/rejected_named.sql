-- Grain: one row a rejected row that mentions a name ($pattern), or has an erased post's text.
-- Inputs: rejected_in_topic, named and posts.
with texts as (
    select p.text
    from posts as p
    semi join named as n on p.topic = n.topic and p.id = n.post_id and p.created_at = n.post_time
    where strlen(p.text) >= 20
)

select r.digest
from rejected_in_topic as r
where
    regexp_matches(r.raw, $pattern)
    or exists (
        select 1 from texts
        where contains(r.raw, texts.text)
    )
