-- Grain: one row a precision at which held posts can be compared with the incoming ones.
-- Inputs: new_posts and old_posts (unmatched.sql). A delivery is as exact as its most exact time.
with times as (
    select
        'new' as side,
        '' as delivery,
        t,
        unit,
        gist,
        who,
        sentiment,
        has_id
    from new_posts
    union all
    select
        'old' as side,
        timed_by as delivery,
        t,
        unit,
        gist,
        who,
        sentiment,
        has_id
    from old_posts
),

deliveries as (
    select
        side,
        delivery,
        min(t) as first_time,
        max(t) as last_time,
        -- A few times on the hour are chance.
        if(
            min(unit) = 86400e6 or approx_count_distinct(t) >= 5, min(unit), least(min(unit), 60e6)
        )::bigint as unit,
        count(gist) > 0 as has_text,
        count(who) > 0 as has_authors,
        count(sentiment) > 0 as has_scores,
        not bool_and(has_id) as lacks_ids
    from times
    group by side, delivery
)

select
    greatest(n.unit, o.unit, 1000) as unit,
    list(o.delivery) as deliveries,
    -- How far apart the two spans are; not above 0 where they overlap.
    min(greatest(o.first_time - n.last_time, n.first_time - o.last_time)) as gap,
    bool_or(n.has_text and o.has_text) as has_text,
    bool_or(n.has_authors and o.has_authors) as has_authors,
    bool_or(n.has_scores and o.has_scores) as has_scores,
    bool_or(n.lacks_ids or o.lacks_ids) as lacks_ids
from deliveries as n
cross join deliveries as o
where n.side = 'new' and o.side = 'old'
group by all
order by all
