-- Grain: one row a breakout that was raised on or after its topic's day in `reach`.
-- Inputs: breakout_days, and reach (topic, reach).
with courses as (
    select
        d.topic,
        d.breakout,
        min(d.day) as detected_on,
        max(d.day) filter (where d.alarmed_at is not null) as last_alarm,
        max(d.day) filter (where d.raised) as latest_day,
        max(d.day) filter (where d.usual_share is not null) as subject_from,
        min(d.alarmed_at) as alarmed_at,
        min(d.p_value) as p_value
    from breakout_days as d
    inner join reach as r on d.topic = r.topic
    group by d.topic, d.breakout
    having latest_day >= min(r.reach)
),

-- The row that gives a breakout its last subject counts its posts anew, from its start.
totals as (
    select
        d.topic,
        d.breakout,
        flatten(list(d.post_ids order by d.day)) as post_ids,
        round(sum(d.n_posts::decimal(18, 3)))::bigint as posts_about,
        round(sum(d.expected_posts::decimal(18, 3)), 2)::double as expected_about
    from breakout_days as d
    inner join courses as c on d.topic = c.topic and d.breakout = c.breakout
    where d.day between c.subject_from and c.latest_day
    group by d.topic, d.breakout
)

select
    c.topic,
    c.breakout as key,
    s.counted_from as started_on,
    c.detected_on,
    c.last_alarm,
    c.latest_day,
    c.alarmed_at,
    c.p_value,
    t.post_ids,
    t.posts_about,
    t.expected_about,
    s.term,
    s.word,
    s.centre,
    s.reach,
    s.usual_share,
    s.score,
    s.alone
from courses as c
inner join totals as t on c.topic = t.topic and c.breakout = t.breakout
inner join breakout_days as s
    on c.topic = s.topic and c.breakout = s.breakout and c.subject_from = s.day
order by c.topic, c.breakout
