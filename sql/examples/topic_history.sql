/* How has a topic been doing?
One row a day, for its last 28 scored days. */
with chosen as (
    -- The topic with the most posts. For another: select 'acme' as topic
    select topic from segments
    group by topic
    order by sum(n_posts) desc, topic asc
    limit 1
)

select
    s.topic,
    s.day,
    s.n_posts,
    s.n_negative,
    s.status,
    s.alarmed_at,
    round(s.expected_negative) as expected_negative,
    round(s.mean_sentiment, 3) as mean_sentiment,
    round(s.expected_low, 3) as expected_low,
    round(s.expected_high, 3) as expected_high
from drift_scores as s
inner join chosen as c on s.topic = c.topic
order by s.day desc
limit 28
