-- Every post of the days just built is counted in exactly one segment, unless a rule excludes it.
with totals as (
    select
        (select count(*) from day_posts) as stored_posts,
        (select coalesce(sum(day_segments.n_posts), 0) from day_segments) as posts_in_segments
)

select
    stored_posts,
    posts_in_segments
from totals
where stored_posts != posts_in_segments
