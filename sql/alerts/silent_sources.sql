-- Grain: one row a source that has brought no post for too long.
-- Measured up to the latest poll, so that the monitor's own downtime is not a source's silence.
select
    source,
    last_error,
    coalesce(last_post_at, first_polled_at) as silent_since
from sources
where epoch(last_polled_at) - epoch(silent_since) > 3600 * silent_after_hours
