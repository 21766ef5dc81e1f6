-- One row a vector whose text no post of its topic and day has any more.
with texts as (
    select
        topic,
        day,
        md5(text) as text_digest
    from span_posts
    where text is not null
)

select
    span_vectors.topic,
    span_vectors.day,
    span_vectors.text_digest
from span_vectors
anti join texts
    on
        span_vectors.topic = texts.topic
        and span_vectors.day = texts.day
        and span_vectors.text_digest = texts.text_digest
