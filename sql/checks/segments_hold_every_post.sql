-- Every stored post is counted in exactly one segment.
with totals as (
    select
        (select count(*) from posts) as stored_posts,
        (select coalesce(sum(segments.n_posts), 0) from segments) as posts_in_segments
)

select
    stored_posts,
    posts_in_segments
from totals
where stored_posts != posts_in_segments
