-- Grain: one row a post and theme, with merged themes counted as one.
-- Inputs: span_placements, followed (its columns), and targets (theme_id, target).
with members as (
    select * from span_placements
    where theme_id is not null
    union all by name
    select * from followed
)

select
    m.topic,
    m.post_id,
    m.created_at,
    m.day,
    coalesce(t.target, m.theme_id) as theme_id,
    min(m.joined_at) as joined_at,
    max(m.fit) as fit
from members as m
left join targets as t on m.theme_id = t.theme_id
group by all
order by m.day, m.topic, m.created_at, m.post_id
