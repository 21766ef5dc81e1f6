-- Grain: one row of $most posts with text, drawn fairly from those of $topic in the span.
select left(text, 1000) as text
from span_posts
where topic = $topic and text is not null
order by md5(id), created_at
limit $most
