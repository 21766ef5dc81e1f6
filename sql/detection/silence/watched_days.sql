-- Grain: one row a run, with the days on which its topic's posts would have been collected.
-- Inputs: runs (topic, started_on), recent_posts, recent_segments, polled and unread (topic, day).
-- Those are the days on which a topic that shares a source with it had a post, and the days that
-- such a source was polled for. So an export that has ended, or a hole in it, is no silence.
with deliveries as (
    select distinct
        topic,
        source,
        day
    from recent_posts
),

own_sources as (
    select distinct
        r.topic,
        r.started_on,
        d.source
    from runs as r
    inner join deliveries as d
        on r.topic = d.topic and r.started_on - d.day between 1 and $window_days
),

siblings as (
    select distinct
        o.topic,
        o.started_on,
        d.topic as sibling
    from own_sources as o
    inner join deliveries as d
        on o.source = d.source and o.started_on - d.day between 1 and $window_days
),

polled_sources as (
    select
        o.*,
        p.failing,
        p.days_late,
        p.through
    from own_sources as o
    inner join polled as p on o.source = p.source and o.started_on >= p.since
),

watched as (
    select
        s.topic,
        s.started_on,
        g.day
    from siblings as s
    inner join recent_segments as g
        on s.sibling = g.topic and g.day - s.started_on between 0 and $history_days
    union
    select
        topic,
        started_on,
        started_on + unnest(range(least(through - started_on, $history_days) + 1))::integer as day
    from polled_sources
)

select
    w.topic,
    w.started_on,
    list(w.day - w.started_on) as watched,
    (
        select first(p order by p.failing desc, p.source asc)  -- noqa: RF02
        from polled_sources as p
        where p.topic = w.topic and p.started_on = w.started_on
    ) as source
from watched as w
anti join unread as u on w.topic = u.topic and w.day = u.day
group by w.topic, w.started_on
