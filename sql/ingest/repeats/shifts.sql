-- Grain: one row a difference of zone, or 0 for none, under which posts are worth comparing.
-- Input: unpaired. A sample of the incoming posts suggests them; the clocks may have changed once.
with sides as (
    select
        min(t) filter (not is_new) - 86400e6 as first_time,
        max(t) filter (not is_new) + 86400e6 as last_time,
        count(distinct is_new) filter (text_hash is not null) = 2 as by_text,
        not bool_and(has_id) as lacks_ids
    from unpaired
),

contents as not materialized (
    select
        u.place,
        u.is_new,
        u.topic,
        u.t,
        u.unit,
        if(s.by_text, u.text_hash, hash(score_key(u.score))) as content
    from unpaired as u
    inner join sides as s on u.t between s.first_time and s.last_time
),

sampled as (
    select * from contents
    where is_new
    order by hash(t, content)
    limit 100
),

alike as (
    select
        n.place,
        if(greatest(n.unit, o.unit) = 86400e6, 0, quarter_hours(n.t - o.t)) as shift
    from contents as o
    inner join sampled as n on o.topic = n.topic and o.content = n.content
    where not o.is_new and is_rounding_or_zone(n.t - o.t, greatest(n.unit, o.unit))
),

likeliest as (
    select shift from alike
    group by shift
    having shift = 0 or count(distinct place) >= 3
    order by count(distinct place) desc, abs(shift) asc
    limit 2
)

select shift from (
    select shift from likeliest
    union
    select 0 from sides
    where lacks_ids
) as shifts
order by abs(shift)
