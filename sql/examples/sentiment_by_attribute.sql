/* How does sentiment differ by version, country or another column?
One row a topic, column and value with 20 posts or more in the last 28 days of data. */
with latest as (
    select max(last_day) as last_day from topics
),

tagged as (
    select
        p.topic,
        p.sentiment,
        unnest(map_keys(p.attributes)) as attribute_name,
        unnest(map_values(p.attributes)) as attribute_value
    from posts as p
    inner join latest as l on p.day between l.last_day - 27 and l.last_day
    where p.excluded_by is null
)

select
    topic,
    attribute_name,
    attribute_value,
    count(*) as posts,
    round(avg(sentiment), 3) as mean_sentiment
from tagged
group by topic, attribute_name, attribute_value
having count(*) >= 20
order by topic, attribute_name, mean_sentiment, attribute_value
