-- One row a text that teaches the topic's fast scorer. Themes draw their sample in the same way.
with texts as (
    select text
    from posts
    where topic = $topic
    union
    select text
    from unscored
    where topic = $topic
)

select
    $topic as topic,
    text
from texts
where text is not null
order by md5_number_lower(text)
limit $sample
