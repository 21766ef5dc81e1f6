-- Grain: one row a topic and day of UTC whose posts all came again, unchanged.
-- Inputs: matches, and earlier_posts (which has those days whole).
with repeated as (
    select
        topic,
        post_time::date as day,
        count(*) as n_posts
    from matches
    group by all
    having bool_and(is_unchanged)
),

stored as (
    select
        topic,
        created_at::date as day,
        count(*) as n_posts
    from earlier_posts
    group by all
)

select
    r.topic,
    r.day
from repeated as r
semi join stored as s on r.topic = s.topic and r.day = s.day and r.n_posts = s.n_posts
