-- Grain: one row a topic and period: the report's own (`during`), or the one before it.
-- Inputs: span_scores, span_segments, and spans (topic, first_day, last_day).
with days as (
    select
        s.*,
        coalesce(g.n_scored, if(s.mean_sentiment is null, 0, s.n_posts)) as n_scored
    from span_scores as s
    inner join spans as p on s.topic = p.topic and s.day between p.first_day and p.last_day
    left join span_segments as g on s.topic = g.topic and s.day = g.day
)

select
    topic,
    day >= $since as during,
    count(*) as days,
    count(p_value) as days_judged,
    count(*) filter (where status = 'warming_up') as days_warming,
    sum(n_posts)::bigint as posts,
    sum(n_scored)::bigint as scored,
    if(count(n_negative) = count(*), sum(n_negative) / nullif(sum(n_posts), 0), null)
        as negative_share,
    sum(mean_sentiment * n_scored) / nullif(sum(n_scored), 0) as sentiment
from days
group by all
