-- Grain: one row a topic and day with posts.
-- Inputs: day_posts (those of the days to build that no rule excludes), and scorers
-- (topic, scorer, scorer_version).
-- Sums are taken in fixed point, so they do not depend on the order of files or threads.
with fixed_point as (
    select
        topic,
        day,
        scorer,
        scorer_version,
        count(*) as n_posts,
        count(sentiment) as n_scored,
        bit_or(1 << ((epoch_us(created_at) // 3600000000 % 24 + 24) % 24)::integer) as hour_bits,
        sum((sentiment * 1e12)::bigint) as polarity,
        sum((intensity * 1e12)::bigint) as intensity,
        sum((sentiment * sentiment * 1e12)::bigint) as polarity_sq,
        sum((intensity * intensity * 1e12)::bigint) as intensity_sq,
        sum((sentiment * intensity * 1e12)::bigint) as cross_product
    from day_posts
    group by topic, day, scorer, scorer_version
),

summed as (
    select
        f.topic,
        f.day,
        sum(f.n_posts)::bigint as n_posts,
        sum(f.n_scored)::bigint as n_scored,
        bit_or(f.hour_bits) as hour_bits,
        coalesce(sum(f.polarity) / 1e12, 0) as sum_polarity,
        coalesce(sum(f.intensity) / 1e12, 0) as sum_intensity,
        coalesce(sum(f.polarity_sq) / 1e12, 0) as sum_polarity_sq,
        coalesce(sum(f.intensity_sq) / 1e12, 0) as sum_intensity_sq,
        coalesce(sum(f.cross_product) / 1e12, 0) as sum_cross,
        bool_or(
            f.scorer != s.scorer or f.scorer_version is distinct from s.scorer_version
        ) as frozen
    from fixed_point as f
    inner join scorers as s on f.topic = s.topic
    group by f.topic, f.day
)

select
    topic,
    day,
    n_posts,
    n_scored,
    sum_polarity,
    sum_intensity,
    sum_polarity_sq,
    sum_intensity_sq,
    sum_cross,
    frozen,
    hour_bits,
    false as incomplete,  -- the build sets it once the day has closed
    n_scored >= $min_posts and not frozen as usable
from summed
order by day, topic
