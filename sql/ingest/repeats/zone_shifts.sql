-- Grain: one row a difference of zone that a sample of the incoming posts suggests.
-- Inputs: new_posts and old_posts (unmatched.sql). There are two where the clocks changed.
with sampled as (
    select * from new_posts
    order by hash(place)
    limit 200
),

alike as (
    select
        n.place,
        quarter_hours(n.t - o.t) as shift
    from sampled as n
    inner join old_posts as o
        on
            n.topic = o.topic
            and if($by_text, n.gist, hash(score_key(n.sentiment)))
            = if($by_text, o.gist, hash(score_key(o.sentiment)))
    where
        abs(n.t - o.t) < 15 * 3600e6
        and is_rounding(n.t - o.t - quarter_hours(n.t - o.t), least($unit, 60e6))
)

select shift
from alike
where shift != 0
group by shift
having count(distinct place) >= 3
order by count(distinct place) desc, shift asc
limit 2
