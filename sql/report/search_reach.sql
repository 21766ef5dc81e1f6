-- Grain: one row, with the posts of $topic (or of all) from $since to $until, where given.
-- The latest $most of them begin on the day `since`, which is NULL if that leaves no day out.
with days as (
    select
        day,
        sum(n_posts) as posts,
        sum(sum(n_posts)) over (order by day desc) as so_far
    from segments
    where
        topic = coalesce($topic::varchar, topic)
        and day between coalesce($since::date, day) and coalesce($until::date, day)
    group by day
)

select
    sum(posts)::bigint as posts,
    nullif(max(day) filter (where so_far >= $most), min(day)) as since
from days
