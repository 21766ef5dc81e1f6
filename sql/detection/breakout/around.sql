-- Grain: one row a breakout, with the negative posts that its whole topic gained while it alarmed.
-- Inputs: breakouts (topic, key, started_on, last_alarm), recent_days (of surge_days) and topics.
select
    b.topic,
    b.key,
    t.built_through,
    coalesce(t.retired, false) as retired,
    sum((d.n_negative - d.usual_negative * d.rhythm)::decimal(18, 3))::double as added_negative
from breakouts as b
inner join topics as t on b.topic = t.topic
left join recent_days as d on b.topic = d.topic and d.day between b.started_on and b.last_alarm
group by all
