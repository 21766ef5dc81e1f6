-- noqa: disable=AM04
-- One row an event of the topics in `wanted`, with what decides whether it alerts.
-- `scores` holds the recent rows of drift_scores.
with events as (
    select
        *,
        greatest(detected_on, coalesce(ended_on, $today)) as last_day
    from drift_events
    where topic in (select wanted.topic from wanted)
),

hours_by_day as (
    select
        topic,
        day,
        -- A verdict pools the hours before it, so it can outlast the surge into a quiet day.
        greatest(
            sum(n_posts - $clear_excess * expected_posts) filter (status = 'surge'),
            sum(n_negative - $clear_excess * expected_negative) filter (status = 'surge')
        ) > 0 as surged
    from drift_hours
    group by topic, day
),

-- A trend is found on one day, and the alarms that it spans are other events.
event_days as (
    select
        event_id,
        topic,
        detected_on,
        if(kind = 'silence', latest_day, null) as silent_through,
        unnest(generate_series(
            detected_on, if(kind = 'trend', detected_on, last_day), interval 1 day
        ))::date as day
    from events
),

measured as (
    select
        event_days.event_id,
        min(scores.q_value) as q_value,
        max(event_days.day) filter (
            coalesce(marked_days.alert, true) and (
                event_days.day = event_days.detected_on
                or event_days.day <= event_days.silent_through
                or scores.status = 'drift'
                or hours_by_day.surged
            )
        ) as last_alarm_on
    from event_days
    left join hours_by_day
        on event_days.topic = hours_by_day.topic and event_days.day = hours_by_day.day
    left join scores
        on event_days.topic = scores.topic and event_days.day = scores.day
    left join marked_days
        on event_days.topic = marked_days.topic and event_days.day = marked_days.day
    group by event_days.event_id
)

select
    events.*,
    measured.last_alarm_on,
    judged_days.judged_through,
    topics.scale,
    measured.last_alarm_on is null
    or coalesce(events.mark in ('false-alarm', 'expected'), false)
    or coalesce(themes.muted, false) as silenced,
    -- The q-value is the mood's, so it says nothing of an event that only other signals raised.
    if(list_contains(coalesce(events.signals, ['mood']), 'mood'), measured.q_value, null) as q_value
from events
left join measured on events.event_id = measured.event_id
left join judged_days on events.topic = judged_days.topic
left join topics on events.topic = topics.topic
left join themes on events.theme_id = themes.theme_id
order by events.detected_on, events.topic, events.event_id
