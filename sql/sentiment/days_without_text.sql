-- One row a topic and day that cannot be scored again.
-- A day is rescored whole or not at all. A stray labelled post without text does not hold it back.
select
    topic,
    day
from posts
where list_contains($topics::varchar[], topic)
group by topic, day
having count(*) filter (where text is null and sentiment is not null) > 0.1 * count(sentiment)
