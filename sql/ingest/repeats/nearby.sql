-- Grain: one row a file, topic and day whose earlier posts the file's posts may repeat.
-- Inputs: staged (all of the command's files), stored_nearby, posts, counted (the files whose ids
-- count their rows) and suspects (hashes of the ids that several staged posts have).
with new_days as (
    select
        import_id::bigint as file,
        topic,
        day,
        min(t) as first_time,
        max(t) + time_unit(max(created_at)) as end_time
    from staged
    group by all
),

earlier_days as (
    select * from new_days
    union all
    select
        0 as file,
        topic,
        day,
        min(t) as first_time,
        max(t) + time_unit(max(created_at)) as end_time
    from stored_nearby
    group by all
),

overlapping as (
    select distinct
        n.file,
        n.topic
    from new_days as n
    inner join earlier_days as e
        on
            n.topic = e.topic and n.day = e.day and n.file > e.file
            and n.first_time < e.end_time and n.end_time > e.first_time
),

-- An edit may give a post a new time, so its id is looked up in the whole history.
lasting_ids as not materialized (
    select
        import_id::bigint as file,
        topic,
        id
    from staged
    where
        if(import_id in (select counted.import_id from counted), is_unique_id(id), is_source_id(id))
),

earlier_ids as (
    select
        0 as file,
        topic,
        id,
        day
    from posts
    union all
    select
        import_id::bigint as file,
        topic,
        id,
        day
    from staged
    where hash(topic, id) in (select suspects.hash from suspects)
)

-- Another zone, or rounding, may move a post to the day before or after.
select
    n.file,
    n.topic,
    n.day + unnest([-1, 0, 1]) as day
from new_days as n
semi join overlapping as o on n.file = o.file and n.topic = o.topic
union
select
    n.file,
    n.topic,
    e.day
from earlier_ids as e
inner join lasting_ids as n on e.topic = n.topic and e.id = n.id and e.file < n.file
