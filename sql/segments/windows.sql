-- Grain: one row a topic and day, with or without posts, for each day of the topic's span.
-- Inputs: spans (topic, first_day, last_day), and recent_segments from a window before them.
with calendar as (
    select
        topic,
        first_day,
        first_day
        + unnest(range(-$window_days, last_day - first_day + 1))::integer as day
    from spans
),

-- A day of few posts is a member too: the model weighs each by its number of posts.
segments_to_compare as (
    select
        topic,
        day,
        n_scored,
        n_scored > 0 and not frozen and incomplete is not true as is_member
    from recent_segments
),

candidates as (
    select
        c.topic,
        c.day,
        c.first_day,
        list(s.day) filter (where s.is_member) over earlier as members,
        sum(s.n_scored) filter (where s.is_member) over earlier as n_posts
    from calendar as c
    left join segments_to_compare as s on c.topic = s.topic and c.day = s.day
    window earlier as (
        partition by c.topic order by c.day rows between $window_days preceding and 1 preceding
    )
)

select
    c.topic,
    c.day,
    list_min(c.members) as first_day,
    list_max(c.members) as last_day,
    list_sort(coalesce(c.members, [])) as members,
    coalesce(len(c.members), 0) as n_segments,
    coalesce(c.n_posts, 0)::bigint as n_posts
from candidates as c
where c.day >= c.first_day
order by c.day, c.topic
