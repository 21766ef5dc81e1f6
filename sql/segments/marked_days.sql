-- Grain: one row a topic and day that is a known day, or part of a marked event.
-- Inputs: known (topic, first_day, last_day, note), marks and topics.
-- The mark of an open event reaches the next day to be scored, and so grows with the event.
-- It holds three weeks at most, or a change that lasts would leave no days to learn from.
-- A trend's days are ordinary one by one, or else are other events, so its mark holds none.
with periods as (
    select
        t.topic,
        k.first_day,
        k.last_day,
        false as learn,
        false as alert,
        k.note
    from known as k
    inner join topics as t on coalesce(k.topic, t.topic) = t.topic

    union all

    select
        m.topic,
        m.started_on as first_day,
        least(
            coalesce(m.ended_on, greatest(m.started_on, t.built_through + 1)), m.started_on + 20
        ) as last_day,
        m.mark = 'false-alarm' as learn,
        true as alert,
        m.note
    from marks as m
    inner join topics as t on m.topic = t.topic
    where m.event_kind is distinct from 'trend'
),

calendar as (
    select
        topic,
        learn,
        alert,
        note,
        first_day + unnest(range(last_day - first_day + 1))::integer as day
    from periods
)

select
    c.topic,
    c.day,
    bool_and(c.learn) as learn,
    bool_and(c.alert) as alert,
    first(c.note order by c.alert, c.note) as note
from calendar as c
group by c.topic, c.day
