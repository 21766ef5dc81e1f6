-- One row a topic and day that has more distinct texts than text_days knows of.
-- Its size is that of the day, of the day before, or of all that came with it, whichever is most.
-- The day before counts, so that a busy day's first hours are not sampled more than its last.
with texts as (
    select distinct
        topic,
        day,
        hash(text) as text_hash
    from span_posts
    where text is not null and excluded_by is null
),

days as (
    select
        topic,
        day,
        count(*) as n_texts
    from texts
    group by topic, day
),

totals as (
    select
        topic,
        count(distinct text_hash) as n_texts
    from texts
    group by topic
),

grown as (
    select
        d.topic,
        d.day,
        d.n_texts,
        known.share,
        greatest(
            d.n_texts,
            previous.n_texts,
            least(
                t.n_texts, sum(d.n_texts - coalesce(known.n_texts, 0)) over (partition by d.topic)
            )
        ) as size
    from days as d
    inner join totals as t on d.topic = t.topic
    left join text_days as known on d.topic = known.topic and d.day = known.day
    left join text_days as previous on d.topic = previous.topic and d.day - 1 = previous.day
    where d.n_texts > coalesce(known.n_texts, 0)
)

select
    topic,
    day,
    n_texts,
    least(share, if(size > $most, $sample / size, 1)) as share
from grown
order by topic, day
