-- Grain: one row a topic and day whose row of marked_days changes, and whether to score it again.
-- Inputs: marked_days, fresh (its new rows), topics and drift_events.
-- Scoring a day again scores all later ones. So that marking one event never changes another, a
-- mark that has another event on or after its days holds only for the days yet to be scored.
with changed as (
    select
        coalesce(o.topic, n.topic) as topic,
        coalesce(o.day, n.day) as day,
        (o.learn is distinct from n.learn) as learned_otherwise,
        (coalesce(o.alert, true) != coalesce(n.alert, true)) as by_known_days
    from marked_days as o
    full join fresh as n on o.topic = n.topic and o.day = n.day
    where (o.learn, o.alert, o.note) is distinct from (n.learn, n.alert, n.note)
)

select
    c.topic,
    c.day,
    c.learned_otherwise
    and c.day between t.first_day and greatest(t.last_day, t.built_through)
    and (
        c.by_known_days or (
            -- An event's end rests on the week after it.
            select count(*) <= 1 from drift_events as e
            where e.topic = c.topic and coalesce(e.ended_on + 7, c.day) >= c.day
        )
    ) as rescore
from changed as c
left join topics as t on c.topic = t.topic
