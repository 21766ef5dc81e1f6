-- A window holds only days among the $window_days before its own.
select
    topic,
    day,
    first_day,
    last_day
from recent_windows
where last_day >= day or first_day < day - $window_days::integer
