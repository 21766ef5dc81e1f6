-- Grain: one row a run of days with next to none of a topic's posts, and the days around it.
-- Inputs: recent_segments, topics, and reach (topic, reach).
-- This is a generous first pass: `silence.py` judges each run.
with spans as (
    select
        t.topic,
        r.reach,
        greatest(t.first_day, r.reach - $history_days::integer) as first_day,
        least(
            greatest(t.built_through, $through::date), t.last_day + $history_days::integer
        ) as last_day
    from topics as t
    inner join reach as r on t.topic = r.topic
    where t.first_day is not null
),

calendar as (
    select
        topic,
        reach,
        first_day + unnest(range(last_day - first_day + 1))::integer as day
    from spans
),

levels as (
    select
        c.*,
        coalesce(g.n_posts, 0) as posts,
        avg(sqrt(posts)) over history ** 2 as usual
    from calendar as c
    left join recent_segments as g on c.topic = g.topic and c.day = g.day
    window history as (
        partition by c.topic order by c.day rows between $history_days preceding and 1 preceding
    )
),

numbered as (
    select
        *,
        count(*) filter (where posts > $quiet * usual) over (partition by topic order by day) as run
    from levels
),

runs as (
    select
        topic,
        min(day) as started_on
    from numbered
    where posts <= $quiet * usual
    group by topic, run
    having sum(usual) >= $least_missing and min(day) >= min(reach)
)

select
    r.topic,
    r.started_on,
    list(l.posts order by l.day) filter (where l.day < r.started_on) as earlier,
    list(l.posts order by l.day) filter (where l.day >= r.started_on) as later
from runs as r
inner join levels as l on r.topic = l.topic and abs(l.day - r.started_on) <= $history_days
group by r.topic, r.started_on
order by r.topic, r.started_on
