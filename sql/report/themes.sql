-- Grain: one row a theme that had begun by its topic's last day, the largest in the period first.
-- Inputs: themes, span_theme_days, and spans (topic, first_day, since, last_day) with the columns
-- of totals.sql. Its cost is how much higher the topic's mean would be without its posts.
with own as (
    select
        d.theme_id,
        sum(if(d.day >= p.since, d.n_posts, 0))::bigint as posts,
        sum(if(d.day < p.since, d.n_posts, 0))::bigint as posts_before,
        sum(if(d.day >= p.since, d.n_scored, 0)) as scored,
        sum(if(d.day >= p.since, d.mean_sentiment * d.n_scored, 0)) as total
    from span_theme_days as d
    inner join spans as p on d.topic = p.topic and d.day between p.first_day and p.last_day
    group by d.theme_id
)

select
    t.* exclude (trend),  -- noqa: AM04
    p.stars,
    p.since,
    p.last_day,
    coalesce(own.posts, 0) as posts,
    coalesce(own.posts_before, 0) as posts_before,
    coalesce(own.posts, 0) / nullif(p.posts, 0) as share,
    coalesce(own.posts_before, 0) / nullif(p.posts_before, 0) as share_before,
    own.total / nullif(own.scored, 0) as mean,
    (p.mean * p.scored - own.total) / nullif(p.scored - own.scored, 0) - p.mean as cost,
    -- A mixed theme is no complaint in a period in which its posts are kind and lift the mean.
    not t.muted
    and (t.followed or not (t.praise or (own.total > 0 and cost < 0) is true)) as is_complaint,
    -- The stored trend is that of the topic's last day, and says nothing of an earlier period.
    -- There, a theme grew if its posts are 2.5 standard errors above those at its share before.
    case
        when p.last_day >= p.last_post_on then t.trend
        when t.first_seen >= p.since and p.posts_before > 0 then 'new'
        when
            own.posts - share_before * p.posts
            > 2.5 * sqrt((own.posts + own.posts_before) * p.posts / nullif(p.posts_before, 0))
            then 'growing'
    end as trend
from themes as t
inner join spans as p on t.topic = p.topic
left join own on t.theme_id = own.theme_id
where t.followed or t.first_seen <= p.last_day
order by coalesce(own.posts, 0) desc, t.n_posts desc, t.theme_id asc
