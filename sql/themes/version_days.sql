-- Grain: one row a topic, day and version, and one for each theme within it.
-- Input: version_keys (topic, name, rank), the attributes that may hold a version, best first.
with versioned as (
    select
        p.topic,
        p.id,
        p.created_at,
        p.day,
        p.sentiment,
        arg_min(p.attributes[k.name], (k.rank, k.name)) as version  -- noqa: RF04
    from span_posts as p
    inner join version_keys as k on p.topic = k.topic
    where p.attributes[k.name] is not null
    group by all
),

members as (
    select
        *,
        null as theme_id
    from versioned
    union all
    select
        v.*,
        t.theme_id
    from versioned as v
    inner join span_post_themes as t
        on v.topic = t.topic and v.id = t.post_id and v.created_at = t.created_at
)

select
    topic,
    day,
    version,
    theme_id,
    count(*) as n_posts,
    count(sentiment) as n_scored,
    round(coalesce(sum(sentiment), 0), 6) as total,
    round(coalesce(sum(sentiment * sentiment), 0), 6) as squares
from members
group by all
order by day
