-- Grain: one row a rejected row that may be of the topic $topic, or of any where that is NULL.
-- A bad row has no trusted fields. It is another topic's if its file's posts say so, or its cells.
with brought as (
    select distinct
        coalesce(import_id, source) as delivery,
        topic
    from posts
    where $topic::varchar is not null
    union
    select
        import_id as delivery,
        topic
    from repeats
    union
    select
        import_id as delivery,
        topic
    from repeated_days
),

deliveries as (
    select
        delivery,
        list(lower(topic)) as names
    from brought
    group by delivery
),

bad_rows as (
    select
        r.*,
        d.names,
        list_intersect(d.names, row_cells(lower(r.raw))) as named
    from rejected_rows as r
    left join deliveries as d on coalesce(r.import_id, r.source) = d.delivery
    where r.raw is not null
)

select
    digest,
    raw
from bad_rows
where coalesce(list_contains(if(len(named) > 0, named, names), lower($topic::varchar)), true)
