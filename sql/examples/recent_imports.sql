/* What was loaded, and where did it go?
The last 20 imports, with the topics and days of the posts that each stored. */
with recent as (
    select * from imports
    order by import_id::bigint desc
    limit 20
),

stored as (
    select
        import_id,
        list_sort(list(distinct topic)) as topics,
        min(day) as first_day,
        max(day) as last_day
    from posts
    where import_id in (select recent.import_id from recent)
    group by import_id
)

select
    r.import_id,
    r.imported_at,
    r.source,
    r.posts_stored,
    r.repeats,
    r.rejected,
    s.topics,
    s.first_day,
    s.last_day
from recent as r
left join stored as s on r.import_id = s.import_id
order by r.import_id::bigint desc
