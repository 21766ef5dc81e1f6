-- Grain: one row a post without an id whose time and content an earlier row of its file has too.
with contents as (
    select
        place,
        topic,
        t,
        sentiment,
        hash(row_content(text, sentiment, author)) as content
    from staged
    where id is null
)

select
    place,
    row_number() over (partition by topic, t, content order by sentiment, place) as nth
from contents
qualify nth > 1
