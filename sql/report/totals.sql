-- Grain: one row a topic, with its figures from `since`, and those of as many days before.
-- Inputs: span_scores, span_segments, and spans (topic, first_day, since, last_day).
with counted as (
    select
        g.topic,
        sum(g.n_posts) filter (where g.day >= p.since) as posts,
        sum(g.n_posts) filter (where g.day < p.since) as posts_before,
        sum(g.n_scored) filter (where g.day >= p.since) as scored,
        sum(g.n_scored) filter (where g.day < p.since) as scored_before,
        sum(g.sum_polarity) filter (where g.day >= p.since) as total,
        sum(g.sum_polarity) filter (where g.day < p.since) as total_before
    from span_segments as g
    inner join spans as p on g.topic = p.topic and g.day between p.first_day and p.last_day
    group by g.topic
),

judged as (
    select
        s.topic,
        count(*) as days_scored,
        count(s.p_value) as days_judged,
        count(*) filter (where s.status = 'warming_up') as days_warming
    from span_scores as s
    inner join spans as p on s.topic = p.topic and s.day between p.since and p.last_day
    group by s.topic
)

select
    p.topic,
    coalesce(c.posts, 0)::bigint as posts,
    coalesce(c.posts_before, 0)::bigint as posts_before,
    coalesce(c.scored, 0)::bigint as scored,
    coalesce(c.scored_before, 0)::bigint as scored_before,
    c.total / nullif(c.scored, 0) as mean,
    c.total_before / nullif(c.scored_before, 0) as mean_before,
    coalesce(j.days_scored, 0) as days_scored,
    coalesce(j.days_judged, 0) as days_judged,
    coalesce(j.days_warming, 0) as days_warming
from spans as p
left join counted as c on p.topic = c.topic
left join judged as j on p.topic = j.topic
