-- Grain: one row. Whether only an id could pair an incoming post with a held one, as when a day of
-- scores follows the day before.
-- Texts, or posts without ids, may be a zone apart.
-- Inputs: incoming and held.
with new_spans as (
    select
        topic,
        min(created_at) as first_time,
        max(created_at) as last_time,
        bool_and(text is null and is_own_id(id)) as has_only_ids
    from incoming
    group by topic
),

old_spans as (
    select
        topic,
        min(created_at) as first_time,
        max(created_at) as last_time,
        bool_and(is_own_id(id)) as has_only_ids
    from held
    group by topic
),

spans as (
    select
        n.has_only_ids and o.has_only_ids as has_only_ids,
        least(n.last_time, o.last_time) as earlier_end,
        greatest(n.first_time, o.first_time) as later_start
    from new_spans as n
    inner join old_spans as o on n.topic = o.topic
)

select
    coalesce(bool_and(
        has_only_ids and epoch_us(later_start) - epoch_us(earlier_end) >= time_unit(earlier_end)
    ), true) as is_apart
from spans
