-- Grain: one row a configured source, with the days in which it would have seen a silence begin.
-- A folder's files may come late, by up to the time after which the source counts as silent.
select
    source,
    last_error is not null as failing,
    timezone($zone, first_polled_at)::date - $live_days::integer as since,
    timezone($zone, last_polled_at)::date - 1 as through,
    if(kind = 'folder', ceil(silent_after_hours / 24), null) as days_late
from sources
