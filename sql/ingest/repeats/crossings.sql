-- Grain: one row a staged file of a run, with the ways in which it meets the others.
-- Inputs: staged, files (the file of each part) and suspects (hashes of ids that come twice).
with numbered as (
    select
        files.file,
        staged.topic,
        staged.id,
        staged.created_at,
        staged.t
    from staged
    inner join files on staged.place >> 32 = files.part
),

spans as (
    select
        file,
        topic,
        min(t) as first_time,
        -- A date stands for its whole day.
        max(t) + least(time_unit(min(created_at)), time_unit(max(created_at))) - 1 as last_time
    from numbered
    group by file, topic
),

crossing_spans as (
    select
        file,
        first_time
        <= max(last_time) over (by_start rows between unbounded preceding and 1 preceding)
        or last_time >= lead(first_time) over by_start as has_shared_times
    from spans
    window by_start as (partition by topic order by first_time, file)
),

twice as (
    select
        file,
        is_own_id(id) and min(file) over same_id != max(file) over same_id as has_shared_ids,
        -- Daily exports that each count from 1 have a number about a day apart.
        is_unique_id(id) or max(t) over same_id - min(t) over same_id < 15 * 3600e6 as is_telling
    from numbered
    where id_hash(topic, id, t) in (select suspects.hash from suspects)
    window same_id as (partition by topic, id)
)

select
    file,
    count(*) filter (has_shared_times) > 0 as shares_times,
    count(has_shared_ids) > 0 as may_have_doubles,
    count(*) filter (has_shared_ids) > 0 as shares_ids,
    count(*) filter (has_shared_ids and is_telling) > 0 as shares_posts
from (
    select * from crossing_spans
    union all by name
    select * from twice
) as risks
group by file
