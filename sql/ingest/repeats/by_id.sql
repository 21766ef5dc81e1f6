-- Grain: one row an incoming post that has a held post's id, and another time.
-- Inputs: new_posts and old_posts (unmatched.sql), and matches (the pairs with equal times).
-- Two exports may both count from 1, so one pair proves little. All the pairs with one earlier
-- delivery decide together whether the two number their posts alike.
with lone_new as (
    select * from new_posts
    where has_id
    qualify count(*) over (partition by topic, id) = 1
),

lone_old as (
    select old_posts.* from old_posts
    semi join lone_new on old_posts.topic = lone_new.topic and old_posts.id = lone_new.id
    qualify count(*) over (partition by old_posts.delivery, old_posts.topic, old_posts.id) = 1
),

pairs as (
    select
        n.place as new_place,
        o.place as old_place,
        o.delivery,
        n.t - o.t as shift,
        is_unique_id(n.id) as is_unique,
        o.is_of_format_1 and o.source = n.source as is_read_anew,
        is_rounding(n.t - o.t, greatest(n.unit, o.unit)) as is_rounded,
        is_rounding_or_zone(n.t - o.t, greatest(n.unit, o.unit)) as is_aligned,
        coalesce(
            n.gist = o.gist,
            abs(n.sentiment - o.sentiment) < 0.006 and coalesce(n.who = o.who, true),
            true
        ) as agrees,
        case
            when not n.distinctive then null
            when n.gist = o.gist then n.gist
            when n.gist is null and score_key(n.sentiment) = score_key(o.sentiment)
                then hash(score_key(n.sentiment))
        end as proof
    from lone_new as n
    inner join lone_old as o on n.topic = o.topic and n.id = o.id
),

at_equal_times as (
    select
        delivery,
        count(*) as n_equal
    from matches
    group by delivery
    having avg(differs::int) <= 0.1
),

evidence as (
    select
        delivery,
        count(*) as n,
        count(distinct proof) as n_proofs,
        count(distinct shift) as n_shifts,
        max(abs(shift)) as widest,
        avg(is_unique::int) as unique_ids,
        avg(agrees::int) as agreeing,
        avg(is_rounded::int) as rounded,
        avg(is_aligned::int) as aligned,
        avg((agrees and is_aligned)::int) as agreeing_and_aligned,
        bool_and(is_read_anew) as read_anew,
        -- As between a day's export and the next day's, if both were made to one pattern.
        min(shift) = max(shift) and min(shift) % 86400e6::bigint = 0 as whole_days_apart
    from pairs
    group by delivery
),

verdicts as (
    select
        e.delivery,
        e.unique_ids >= 0.5
        or (e.read_anew and e.aligned >= 0.9)
        or (not $keep_repeats and (
            coalesce(q.n_equal, 0) >= greatest(e.n, 3)
            or ($rough_times and e.agreeing >= 0.5)
            or (e.agreeing_and_aligned >= 0.9 and (e.n >= 3 or e.n_proofs > 0 or e.widest < 60e6))
            or (
                e.n_proofs >= e.n / 2
                and not e.whole_days_apart and (e.n >= 3 or e.widest < 86400e6)
            )
            or (e.rounded >= 0.9 and ($replace or (e.widest < 60e6 and e.n_shifts >= 5)))
        )) as is_repeat,
        e.agreeing_and_aligned >= 0.5 or e.n_proofs >= e.n / 2 as is_likely
    from evidence as e
    left join at_equal_times as q on e.delivery = q.delivery
)

select
    p.new_place,
    p.old_place,
    v.is_repeat
from pairs as p
inner join verdicts as v on p.delivery = v.delivery
where v.is_repeat or (v.is_likely and p.agrees and (p.is_aligned or p.proof is not null))
qualify row_number() over (
    partition by p.new_place
    order by v.is_repeat desc, p.agrees desc, abs(p.shift) asc, p.old_place asc
) = 1
