-- One row a topic and distinct text that has a vector.
with chosen as (
    from span_vectors
    where list_contains($topics, topic)
)

select distinct
    chosen.topic,
    span_posts.text,
    chosen.vector
from span_posts
inner join chosen
    on
        span_posts.topic = chosen.topic
        and span_posts.day = chosen.day
        and md5(span_posts.text) = chosen.text_digest
