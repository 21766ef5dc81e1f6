-- One row a topic with posts in the week from $since, or in the week before.
-- `scores` holds the rows of drift_scores of the two weeks.
with days as (
    select
        topic,
        n_posts,
        mean_sentiment,
        day >= $since as this_week
    from scores
    where n_posts > 0
)

select
    topic,
    coalesce(sum(n_posts) filter (this_week), 0) as n_posts,
    coalesce(sum(n_posts) filter (not this_week), 0) as n_posts_before,
    weighted_avg(if(this_week, mean_sentiment, null), n_posts) as mean_sentiment,
    weighted_avg(if(not this_week, mean_sentiment, null), n_posts) as mean_sentiment_before
from days
group by topic
order by topic
