-- Grain: one row a post of `unseen` that was erased, or whose author was.
-- Inputs: unseen, forgotten, and time_shifts (by which the file's repeats have moved).
-- It may come with a rounded time, or under another id or none. Then an erased post stops one
-- post at most: the most alike.
with digests as (
    select
        place,
        topic,
        unnest([
            post_digest(id, created_at),
            author_digest(author),
            if(is_unique_id(id), id_digest(id), null)
        ]) as digest
    from unseen
    union all
    -- Some erasures kept only a digest of the id and time, and the file's times may have moved.
    select
        u.place,
        u.topic,
        post_digest(u.id, make_timestamptz(u.t - s.shift)) as digest
    from unseen as u
    cross join time_shifts as s
),

traces as (
    select
        *,
        unnest([-1, 0, 1]) + epoch_us(created_at) // 86400000000 as utc_day
    from forgotten
    where created_at is not null
),

nearby as (
    select
        place,
        topic,
        created_at,
        t // 86400000000 as utc_day,
        post_digest(id, created_at) as digest,
        id_digest(id) as id_digest,
        text_digest(text) as text_digest,
        score_digest(sentiment) as score_digest,
        coalesce(strlen(text) >= 20, false) as is_telling
    from unseen
    where (topic, t // 86400000000) in (select (traces.topic, traces.utc_day) from traces)
),

compared as (
    select
        n.place,
        n.is_telling,
        e.topic,
        e.digest,
        n.digest = e.digest as is_exact,
        n.id_digest = e.id_digest as same_id,
        epoch_us(n.created_at) - epoch_us(e.created_at) as shift,
        greatest(time_unit(n.created_at), time_unit(e.created_at)) as unit,
        coalesce(n.text_digest = e.text_digest, n.score_digest = e.score_digest) as agrees
    from nearby as n
    inner join traces as e on n.topic = e.topic and n.utc_day = e.utc_day
    where same_id or agrees
)

select d.place
from digests as d
semi join forgotten as e on d.digest = e.digest and coalesce(d.topic = e.topic, true)
union
select place
from compared
where
    (same_id and is_rounding(shift, least(unit, 60e6)))
    or (agrees and same_id is null and is_rounding(shift, unit))
    or (agrees and (same_id or is_telling) and is_rounding_or_zone(shift, unit))
qualify row_number() over (
    partition by topic, digest order by is_exact desc, same_id desc nulls last, abs(shift) asc
) = 1
