-- Grain: one row a theme in wanted (theme_id, topic, last_day) and version that has posts in it.
with sums as (
    select
        w.theme_id,
        v.version,
        min(v.day) as first_seen,
        sum(if(v.theme_id is null, v.n_posts, 0))::bigint as of_version,
        sum(if(v.theme_id is null, 0, v.n_posts))::bigint as posts
    from version_days as v
    inner join wanted as w on v.topic = w.topic
    where v.day <= w.last_day and (v.theme_id is null or v.theme_id = w.theme_id)
    group by w.theme_id, v.version
)

select * from sums
where posts > 0
