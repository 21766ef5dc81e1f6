-- One row a topic, day and distinct text that is in the day's sample and has no vector yet.
with texts as (
    select distinct
        p.topic,
        p.day,
        p.text,
        md5(p.text) as text_digest
    from span_posts as p
    inner join text_days as d on p.topic = d.topic and p.day = d.day
    where p.excluded_by is null and md5_number_lower(p.text) / pow(2, 64) <= d.share
)

select texts.*
from texts
anti join span_vectors
    on
        texts.topic = span_vectors.topic
        and texts.day = span_vectors.day
        and texts.text_digest = span_vectors.text_digest
order by texts.day, texts.topic, texts.text_digest
