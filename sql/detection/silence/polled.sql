-- Grain: one row a configured source, with the days in which it would have seen a silence begin.
-- A folder's files come late, by up to the time after which the source itself counts as silent.
select
    source,
    last_error is not null as failing,
    timezone($zone, first_polled_at)::date - $live_days::integer as since,
    least(
        timezone($zone, last_polled_at)::date - 1,
        timezone(
            $zone, last_polled_at - to_seconds(3600 * if(kind = 'folder', silent_after_hours, 0))
        )::date
    ) as through
from sources
