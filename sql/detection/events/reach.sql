-- Grain: one row an event that may have to be found again, the latest to end first.
-- Inputs: drift_events, and judged (topic).
-- An event has no title once words have been erased from its days.
select
    topic,
    kind,
    started_on,
    title is null as untitled,
    greatest(coalesce(ended_on, date '9999-12-31'), detected_on) as last_day
from drift_events
where
    topic in (select judged.topic from judged)
    or topic in (
        select erased.topic from drift_events as erased
        where erased.title is null
    )
order by last_day desc
