/* Which sources are stale?
One row a configured source that is failing or has gone silent. */
select
    source,
    kind,
    last_polled_at,
    last_post_at,
    last_error
from sources
where
    last_error is not null
    or epoch(now() - coalesce(last_post_at, first_polled_at)) > silent_after_hours * 3600
order by source
