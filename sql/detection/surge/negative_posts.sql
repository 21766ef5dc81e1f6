-- Grain: one row a negative post with text, of a few drawn from each hour by their content.
-- Inputs: recent_posts, plan (topic, start, through) and quarters (quarter, hour).
with drawn as (
    select
        p.topic,
        p.day,
        q.hour,
        p.day >= t.start as is_new,
        arg_min({ 'text': left(p.text, 1000), 'language': p.language }, md5(p.text), $most) as posts
    from recent_posts as p
    inner join plan as t on p.topic = t.topic
    inner join quarters as q on floor(epoch(p.created_at) / 900)::bigint = q.quarter
    where
        p.day between t.start - $baseline_days::integer and t.through
        and p.day >= t.first_day
        and p.sentiment < $negative_below
        and p.text is not null
        and p.excluded_by is null
    group by p.topic, p.day, q.hour, is_new
)

select
    topic,
    day,
    hour,
    is_new,
    unnest(posts, recursive := true)  -- noqa: AL03
from drawn
