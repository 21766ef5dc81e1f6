-- A topic has one window a day, without gaps.
select
    topic,
    count(*) as n_windows,
    min(day) as first_day,
    max(day) as last_day
from recent_windows
group by topic
having count(*) != max(day) - min(day) + 1 or count(*) != count(distinct day)
