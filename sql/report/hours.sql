-- Grain: one row a topic and hour within spans (topic, first_day, last_day).
select h.*  -- noqa: AM04
from drift_hours as h
inner join spans as p on h.topic = p.topic and h.day between p.first_day and p.last_day
order by h.topic, h.hour
