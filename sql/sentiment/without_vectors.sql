-- One row a topic, day and distinct text that has no vector yet.
with texts as (
    select distinct
        topic,
        day,
        text,
        md5(text) as text_digest
    from span_posts
    where text is not null and excluded_by is null
)

select texts.*
from texts
anti join span_vectors
    on
        texts.topic = span_vectors.topic
        and texts.day = span_vectors.day
        and texts.text_digest = span_vectors.text_digest
order by texts.day desc, texts.topic asc, texts.text_digest asc
