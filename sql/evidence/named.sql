-- Grain: one row an event and post that its alarm named.
-- Inputs: span_posts, and wanted (event_id, topic, day, post_ids).
with named as (
    select
        event_id,
        topic,
        day,
        unnest(post_ids) as id
    from wanted
)

select
    n.event_id,
    p.id,
    p.sentiment,
    p.url,
    p.reach,
    p.language,
    trim(left(p.text, $text_length)) as text
from span_posts as p
inner join named as n on p.topic = n.topic and p.day = n.day and p.id = n.id
where trim(p.text) != ''
qualify row_number() over (partition by n.event_id order by p.created_at, p.id) <= $most
order by n.event_id, p.created_at, p.id
