-- Grain: one row a span of days: its counts beside those expected, and its change of mean.
-- Inputs: spans (number, topic, started_on, latest_day), recent_days and recent_segments.
-- The level is held at that of the span's first day, so an incident does not raise its own.
with counted as (
    select
        s.number,
        sum(d.n_posts) as n_posts,
        sum(d.n_negative) as n_negative,
        sum(d.rhythm::decimal(18, 6)) * arg_min(d.usual_posts, d.day) as expected_posts,
        sum(d.rhythm::decimal(18, 6)) * arg_min(d.usual_negative, d.day) as expected_negative
    from spans as s
    inner join recent_days as d
        on s.topic = d.topic and d.day between s.started_on and s.latest_day
    group by s.number
),

near as (
    select
        s.number,
        g.n_scored,
        g.sum_polarity::decimal(38, 12) as total,
        g.sum_polarity_sq::decimal(38, 12) as squares,
        g.day >= s.started_on as during
    from spans as s
    inner join recent_segments as g
        on s.topic = g.topic and g.day between s.started_on - $days_before::integer and s.latest_day
    left join recent_days as d on g.topic = d.topic and g.day = d.day
    where g.n_scored > 0 and not g.frozen and (g.day >= s.started_on or d.alarmed_at is null)
),

moods as (
    select
        number,
        sum(n_scored) filter (where during) as n_scored,
        sum(total) filter (where during) / sum(n_scored) filter (where during) as mean,
        sum(total) filter (where not during) / sum(n_scored) filter (where not during) as usual,
        sum(squares) / sum(n_scored) - (sum(total) / sum(n_scored)) ** 2 as variance
    from near
    group by number
)

select
    coalesce(c.n_posts, 0)::bigint as posts_during,
    coalesce(c.n_negative, 0)::bigint as negative_during,
    round(c.expected_posts, 2) as expected_posts,
    round(c.expected_negative, 2) as expected_negative,
    coalesce(m.n_scored, 0)::bigint as n_scored,
    -- A topic that is judged on volume has too few posts with sentiment to speak for it.
    if(c.expected_negative is null, null, round(m.mean - m.usual, 6)) as mean_change,
    sqrt(greatest(m.variance, 0) / m.n_scored) as standard_error
from spans as s
left join counted as c on s.number = c.number
left join moods as m on s.number = m.number
order by s.number
