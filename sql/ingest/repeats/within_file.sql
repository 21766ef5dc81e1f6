-- Grain: one row a post that its own file holds once more.
-- Inputs: staged, and suspects (hashes of the topics and ids that it has more than once).
-- The row that stays is the fullest, then the first; for corrections, the last.
with suspected as (
    select
        place,
        topic,
        id,
        t,
        said,
        sentiment,
        time_unit(created_at) as unit,
        is_unique_id(id) or coalesce(strlen(text) >= 20, false) as is_telling
    from staged
    where id_hash(topic, id, t) in (select suspects.hash from suspects)
),

ranked as (
    select
        *,
        row_number() over same_time as copy,
        said != first(said) over same_time
        or sentiment != first(sentiment) over same_time as differs
    from suspected
    window same_time as (
        partition by topic, id, t
        order by sentiment is null, said is null, if($replace, -place, place)
    )
),

at_other_times as (
    select
        place,
        unit,
        is_telling,
        row_number() over same_content as copy,
        t - first(t) over same_content as shift
    from ranked
    where copy = 1 and is_own_id(id)
    window same_content as (partition by topic, id, said, score_key(sentiment) order by unit, place)
)

select
    place,
    differs
from ranked
where copy > 1
union all
select
    place,
    false as differs
from at_other_times
where
    copy > 1 and (
        is_rounding(shift, least(unit, 60e6)) or (is_telling and is_rounding_or_zone(shift, unit))
    )
