-- Grain: one row a topic, day and hour of the home's clock with posts, from the topic's start.
-- Inputs: recent_posts, recent_themes (of post_themes), themes, plan (topic, start, through) and
-- quarters (quarter, hour, opens_day). The posts of a muted theme are left out, unless followed.
with muted as (
    select
        m.topic,
        m.post_id,
        m.created_at
    from recent_themes as m
    inner join themes as t on m.theme_id = t.theme_id
    where t.muted or t.followed
    group by m.topic, m.post_id, m.created_at
    having bool_and(t.muted)
),

placed as (
    select
        p.topic,
        p.day,
        q.hour,
        p.sentiment,
        p.sentiment < $negative_below as negative,
        p.text is not null as has_text,
        q.opens_day and epoch_us(p.created_at) % 900000000 = 0 as undated
    from recent_posts as p
    inner join plan as t on p.topic = t.topic
    inner join quarters as q on floor(epoch(p.created_at) / 900)::bigint = q.quarter
    anti join muted as m on p.topic = m.topic and p.id = m.post_id and p.created_at = m.created_at
    where p.day between t.start and t.through and p.excluded_by is null
)

select
    topic,
    day,
    hour,
    count(*)::integer as n_posts,
    count(sentiment)::integer as n_scored,
    (count(*) filter (where negative))::integer as n_negative,
    (count(*) filter (where has_text))::integer as n_texts,
    (count(*) filter (where undated))::integer as n_undated,
    (count(*) filter (where undated and negative))::integer as n_undated_negative
from placed
group by topic, day, hour
