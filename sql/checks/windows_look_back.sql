-- A window holds only days among the 28 before its own.
select
    topic,
    day,
    first_day,
    last_day
from recent_windows
where last_day >= day or first_day < day - 28
