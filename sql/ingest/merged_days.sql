-- Grain: one row a day that the topic $into must build again, once $old is part of it.
with days as (
    select
        topic,
        day
    from unbuilt
    union
    select
        topic,
        day
    from segments
    union
    select
        topic,
        day
    from posts
)

select distinct
    $into::varchar as topic,
    day
from days
where topic in ($old, $into)
