-- Grain: one row a configured source that is failing, or has brought no post for too long.
select
    source,
    last_error is not null as failing
from sources
where
    list_contains($configured::varchar[], source) and (
        failing or epoch($now - coalesce(last_post_at, first_polled_at)) > silent_after_hours * 3600
    )
order by source
