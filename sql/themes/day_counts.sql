-- Grain: one row a theme and day with posts.
-- Where only a share of a day's texts is embedded, a found theme's counts are scaled up by it.
with counted as (
    select
        t.theme_id,
        t.topic,
        t.day,
        count(*) as n_posts,
        count(p.sentiment) as n_scored,
        round(avg(p.sentiment), 6) as mean_sentiment
    from span_post_themes as t
    inner join span_posts as p
        on t.topic = p.topic and t.post_id = p.id and t.created_at = p.created_at
    group by all
)

select
    c.theme_id,
    c.topic,
    c.day,
    c.mean_sentiment,
    (c.n_posts / coalesce(d.share, 1))::bigint as n_posts,
    (c.n_scored / coalesce(d.share, 1))::bigint as n_scored
from counted as c
inner join theme_centres as t on c.theme_id = t.theme_id
left join span_text_days as d on c.topic = d.topic and c.day = d.day and t.follows is null
