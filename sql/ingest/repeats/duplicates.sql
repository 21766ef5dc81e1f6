-- Grain: one row a post whose id its own file has more than once.
-- Inputs: staged, and suspects (hashes of such ids).
-- Of a post's rows the fullest stays, then the latest, so that an edit wins.
with suspected as (
    select
        place,
        topic,
        id,
        t,
        -- Two exports that count from 1 may have been joined. A number and a date name no post.
        if(
            $counts_rows,
            hash(coalesce(author, if(time_unit(created_at) = 86400e6, concat(text, score), ''))),
            0
        ) as owner,
        case
            when $from_platform then 0
            when is_unique_id(id) then hash(coalesce(author, text, t::varchar))
            else hash(place)
        end as lasting_key,
        (score is null, text is null, -t, -place) as precedence
    from staged
    where is_source_id(id) and hash(topic, id) in (select suspects.hash from suspects)
),

judged as (
    select
        place,
        topic,
        id,
        t,
        row_number() over (partition by topic, id, t, owner order by precedence) > 1
        or row_number() over (partition by topic, id, lasting_key order by precedence) > 1
            as is_duplicate
    from suspected
)

select
    place,
    is_duplicate,
    row_number() over (partition by topic, id, t, is_duplicate order by place) as nth
from judged
