-- Grain: one row a theme of the topics in wanted (topic) that has posts.
-- Its trend sets its share of the topic's last 14 days against that of the 56 before them.
-- Where users give five stars even as they complain, praise must be about as high as the rest.
with ends as (
    select
        topics.topic,
        topics.first_day,
        topics.last_day
    from topics
    semi join wanted on topics.topic = wanted.topic
),

whole as (
    select
        s.topic,
        sum(s.sum_polarity) / sum(s.n_scored) as mean_sentiment
    from segments as s
    inner join ends as e on s.topic = e.topic
    group by s.topic
),

own as (
    select
        d.theme_id,
        d.topic,
        e.first_day,
        e.last_day,
        min(d.day) as first_seen,
        max(d.day) as last_seen,
        sum(d.n_posts) as n_posts,
        sum(d.mean_sentiment * d.n_scored) / nullif(sum(d.n_scored), 0) as mean_sentiment,
        sum(if(e.last_day - d.day between 0 and 13, d.n_posts, 0)) as recent,
        sum(if(e.last_day - d.day between 14 and 69, d.n_posts, 0)) as earlier
    from theme_days as d
    inner join ends as e on d.topic = e.topic
    group by all
),

-- Before a theme was found its posts were in none, so those days are no sign of growth.
exposure as (
    select
        own.theme_id,
        sum(s.n_posts) filter (where own.last_day - s.day <= 13) / sum(s.n_posts) as recent_share
    from own
    inner join segments as s
        on own.topic = s.topic and s.day between own.first_seen and own.last_day
    where own.last_day - s.day <= 69
    group by own.theme_id
),

compared as (
    select
        own.*,
        own.mean_sentiment > greatest(0.1, w.mean_sentiment - 0.15) as praise,
        (own.recent / x.recent_share) / (own.earlier / (1 - x.recent_share)) as growth,
        abs(own.recent - (own.recent + own.earlier) * x.recent_share)
        > 2.5 * sqrt((own.recent + own.earlier) * x.recent_share * (1 - x.recent_share)) as is_clear
    from own
    left join whole as w on own.topic = w.topic
    left join exposure as x on own.theme_id = x.theme_id
)

select
    theme_id,
    topic,
    first_seen,
    last_seen,
    praise,
    n_posts::bigint as n_posts,
    round(mean_sentiment, 6) as mean_sentiment,
    case
        when last_day - first_seen < 14 and first_seen - first_day >= 7 then 'new'
        when recent + earlier = 0 then 'fading'
        when is_clear and growth >= 1.5 then 'growing'
        when is_clear and growth <= 1 / 1.5 then 'fading'
        else 'steady'
    end as trend
from compared
