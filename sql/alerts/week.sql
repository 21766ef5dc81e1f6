-- One row a topic with posts in the week from $since, or in the week before.
-- `scores` holds the rows of drift_scores of the two weeks.
select
    s.topic,
    t.scale,
    sum(if(s.day >= $since, s.n_posts, 0))::bigint as n_posts,
    sum(if(s.day < $since, s.n_posts, 0))::bigint as n_posts_before,
    weighted_avg(if(s.day >= $since, s.mean_sentiment, null), s.n_posts) as mean_sentiment,
    weighted_avg(if(s.day < $since, s.mean_sentiment, null), s.n_posts) as mean_sentiment_before
from scores as s
left join topics as t on s.topic = t.topic
where s.n_posts > 0
group by s.topic, t.scale
order by s.topic
