-- Grain: one row a topic and day of which a source's polls could not read all.
select
    topic,
    unnest(generate_series(
        timezone($zone, started_at)::date, timezone($zone, ended_at)::date, interval 1 day
    ))::date as day
from gaps
