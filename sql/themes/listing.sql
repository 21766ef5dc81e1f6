-- Grain: one row a theme of $topic with posts in the span, largest first.
-- Its cost is how much higher the topic's mean sentiment would be without its posts.
with whole as (
    select
        sum(n_posts) as n_posts,
        sum(n_scored) as n_scored,
        sum(sum_polarity) as total
    from span_segments
    where topic = $topic
),

own as (
    select
        theme_id,
        sum(n_posts)::bigint as n_posts,
        sum(n_scored) as n_scored,
        sum(mean_sentiment * n_scored) as total
    from span_theme_days
    where topic = $topic
    group by theme_id
)

select
    t.theme_id,
    t.title,
    t.trend,
    t.praise,
    t.followed,
    t.muted,
    coalesce(own.n_posts, 0) as n_posts,
    coalesce(own.n_posts / whole.n_posts, 0) as share,  -- noqa: RF04
    own.total / nullif(own.n_scored, 0) as mean_sentiment,
    (whole.total - own.total) / nullif(whole.n_scored - own.n_scored, 0)
    - whole.total / whole.n_scored as cost  -- noqa: RF04
from themes as t
left join own on t.theme_id = own.theme_id
cross join whole
where t.topic = $topic and (t.followed or own.n_posts > 0)
order by own.n_posts desc nulls last, t.theme_id asc
