-- Grain: one row a theme and day from $since. Inputs: counts, and span_segments, which reach
-- 28 days further back.
with topic_days as (
    select
        topic,
        day,
        n_posts,
        sum(n_posts) over (
            partition by topic order by day
            range between interval 28 days preceding and interval 1 day preceding
        ) as earlier
    from span_segments
),

counted as (
    select
        *,
        sum(n_posts) over (
            partition by theme_id order by day
            range between interval 28 days preceding and interval 1 day preceding
        ) as earlier
    from counts
)

select
    c.theme_id,
    c.topic,
    c.day,
    c.n_posts,
    c.n_scored,
    c.mean_sentiment,
    round(t.n_posts * coalesce(c.earlier, 0) / t.earlier, 3) as expected_posts
from counted as c
left join topic_days as t on c.topic = t.topic and c.day = t.day
where c.day >= $since
order by c.day, c.theme_id
