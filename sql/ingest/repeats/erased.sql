-- Grain: one row an incoming post that is an erased one with another time, another id or none.
-- Inputs: fresh (the posts that repeat no held one) and forgotten.
-- An erased post stops at most one post of a file: the most alike.
with traces as (
    select
        digest,
        topic,
        created_at,
        id_digest,
        text_digest,
        score_digest,
        unnest([-1, 0, 1]) + epoch_us(created_at) // 86400e6::bigint as utc_day
    from forgotten
    where created_at is not null
),

nearby as (
    select
        place,
        topic,
        created_at,
        t // 86400e6::bigint as utc_day,
        post_digest(id, created_at) as digest,
        is_distinctive(plain_text(text), sentiment) as distinctive,
        id_digest(id) as id_digest,
        text_digest(text) as text_digest,
        score_digest(sentiment) as score_digest
    from fresh
    where
        $rough_times
        or (topic, t // 86400e6::bigint) in (select (traces.topic, traces.utc_day) from traces)
),

candidates as (
    select
        n as post,  -- noqa: RF02
        e as trace  -- noqa: RF02
    from nearby as n
    inner join traces as e on n.topic = e.topic and n.id_digest = e.id_digest
    union all
    select
        n as post,  -- noqa: RF02
        e as trace  -- noqa: RF02
    from nearby as n
    inner join traces as e
        on n.topic = e.topic and n.utc_day = e.utc_day and n.text_digest = e.text_digest
    union all
    select
        n as post,  -- noqa: RF02
        e as trace  -- noqa: RF02
    from nearby as n
    inner join traces as e
        on n.topic = e.topic and n.utc_day = e.utc_day and n.score_digest = e.score_digest
),

compared as (
    select
        post['place'] as place,
        trace['digest'] as digest,
        post['distinctive'] as distinctive,
        post['digest'] = trace['digest'] as is_exact,
        post['id_digest'] = trace['id_digest'] as same_id,
        epoch_us(post['created_at']) - epoch_us(trace['created_at']) as shift,
        greatest(time_unit(post['created_at']), time_unit(trace['created_at'])) as unit,
        coalesce(
            post['text_digest'] = trace['text_digest'], post['score_digest'] = trace['score_digest']
        ) as agrees
    from candidates
)

select place
from compared
where
    is_exact
    or (same_id and ($rough_times or is_rounding(shift, least(unit, 60e6))))
    or (same_id and agrees is not false and is_rounding_or_zone(shift, unit))
    or (same_id is null and agrees and is_rounding(shift, unit))
    or (agrees and distinctive and (same_id or is_rounding_or_zone(shift, least(unit, 60e6))))
qualify row_number() over (
    partition by digest order by is_exact desc, same_id desc nulls last, abs(shift) asc, place asc
) = 1
