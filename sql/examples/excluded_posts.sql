/* What do the exclusion rules take?
One row a topic and rule, with its share of the topic's posts and the latest that it took. */
with by_rule as (
    select
        topic,
        excluded_by,
        count(*) as posts,
        round(avg(sentiment), 3) as mean_sentiment,
        arg_max(text, created_at) as latest_post,
        round(count(*) / sum(count(*)) over (partition by topic), 3) as share_of_topic
    from posts
    group by topic, excluded_by
)

select * from by_rule
where excluded_by is not null
order by posts desc, topic asc, excluded_by asc
