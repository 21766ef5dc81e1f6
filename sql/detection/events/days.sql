-- Grain: one row a topic and day that lies in one of the spans.
-- Inputs: recent_days (of surge_days), recent_segments, topics, spans (topic, first_day, last_day).
select
    d.topic,
    d.day,
    d.n_posts,
    d.n_negative,
    d.usual_posts,
    d.usual_negative,
    d.rhythm,
    d.dispersion,
    g.sum_polarity,
    g.sum_polarity_sq,
    g.sum_intensity,
    g.sum_intensity_sq,
    coalesce(g.n_scored, 0) as n_scored,
    coalesce(d.day <= t.built_through, false) as closed
from recent_days as d
semi join spans as s on d.topic = s.topic and d.day between s.first_day and s.last_day
inner join topics as t on d.topic = t.topic
left join recent_segments as g on d.topic = g.topic and d.day = g.day and not g.frozen
order by d.topic, d.day
