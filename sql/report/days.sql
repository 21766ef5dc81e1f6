-- Grain: one row a topic and day within its span. A day whose mood is not judged yet is `open`.
-- Inputs: span_scores, span_counts, span_segments, drift_events, marked_days, and
-- spans (topic, first_day, last_day).
with held as (
    -- As an event's own figures do, its days keep the expected level of the first.
    select
        d.topic,
        d.day,
        arg_min(e.mean_before, f.day) as mean_before,
        arg_min(f.usual_posts, f.day) as usual_posts,
        arg_min(f.usual_negative, f.day) as usual_negative,
        bool_and(e.signals = ['theme']) as only_theme
    from drift_events as e
    inner join span_counts as f on e.topic = f.topic and e.started_on = f.day
    inner join span_counts as d on e.topic = d.topic and d.day between e.started_on and e.latest_day
    where e.kind != 'trend'
    group by d.topic, d.day
),

calendar as (
    select
        topic,
        day
    from span_scores
    union
    select
        topic,
        day
    from span_counts
)

select
    d.topic,
    d.day,
    s.expected_sentiment,
    s.expected_low,
    s.expected_high,
    s.peaks,
    s.peak_lows,
    s.peak_highs,
    s.visible_change,
    s.p_value,
    s.direction,
    s.calendar,
    s.pooled_days,
    c.n_negative,
    c.p_value as surge_p_value,
    c.alarm_posts as alarm_negative,
    h.mean_before,
    h.only_theme,
    g.incomplete,
    coalesce(s.status, 'open') as status,
    coalesce(s.n_posts, c.n_posts) as n_posts,
    coalesce(g.n_scored, if(s.mean_sentiment is null, 0, s.n_posts)) as n_scored,
    coalesce(s.mean_sentiment, g.sum_polarity / nullif(g.n_scored, 0)) as mean_sentiment,
    coalesce(h.usual_posts, c.usual_posts) * c.rhythm as expected_posts,
    coalesce(h.usual_negative, c.usual_negative) * c.rhythm as expected_negative,
    coalesce(c.alarmed_at, s.alarmed_at) as alarmed_at,
    c.alarmed_at is not null as surge,
    h.day is not null as in_event,
    coalesce(not m.alert, false) as known,
    if(m.alert, null, m.note) as known_note
from calendar as d
inner join spans as p on d.topic = p.topic and d.day between p.first_day and p.last_day
left join span_scores as s on d.topic = s.topic and d.day = s.day
left join span_counts as c on d.topic = c.topic and d.day = c.day
left join span_segments as g on d.topic = g.topic and d.day = g.day
left join held as h on d.topic = h.topic and d.day = h.day
left join marked_days as m on d.topic = m.topic and d.day = m.day
order by d.topic, d.day
