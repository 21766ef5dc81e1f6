-- A topic has one segment a day.
select
    topic,
    day,
    count(*) as copies
from recent_segments
group by topic, day
having count(*) > 1
