-- noqa: disable=AM04
-- Grain: one row a topic and newly scored day, with the verdict on its mood and on its hours.
-- Inputs: moods, recent_days (of surge_days) and kept (topic, day).
select
    m.*,
    d.n_negative,
    d.p_value as surge_p_value,
    d.alarm_posts as alarm_negative,
    round(d.usual_posts * d.rhythm, 2) as expected_posts,
    round(d.usual_negative * d.rhythm, 2) as expected_negative,
    coalesce(d.alarmed_at, m.drifted_at) as alarmed_at
from moods as m
anti join kept as k on m.topic = k.topic and m.day = k.day
left join recent_days as d on m.topic = d.topic and m.day = d.day
