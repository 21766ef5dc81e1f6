-- One row a post of the topic that counts in results and has a vector.
with counted as (
    from span_posts
    where topic = $topic and excluded_by is null
)

select  -- noqa: AM04
    counted.*,
    span_vectors.vector
from counted
inner join span_vectors
    on
        counted.topic = span_vectors.topic
        and counted.day = span_vectors.day
        and md5(counted.text) = span_vectors.text_digest
