-- Grain: one row a finding about one thing: its posts' mean, and the attributes that most share.
-- Inputs: recent_posts, and wanted (number, topic, started_on, latest_day, post_id).
with found as (
    select
        w.number,
        p.sentiment,
        p.attributes
    from wanted as w
    inner join recent_posts as p
        on w.topic = p.topic and w.post_id = p.id and p.day between w.started_on and w.latest_day
),

entries as (
    select
        number,
        unnest(map_entries(attributes)) as entry
    from found
),

tallies as (
    select
        number,
        entry,
        count(*) as posts
    from entries
    group by number, entry
),

totals as (
    select
        number,
        count(*) as posts,
        round(avg(sentiment::decimal(18, 12)), 6) as mean_about
    from found
    group by number
)

select
    t.number,
    t.mean_about,
    list(struct_insert(a.entry, share := a.posts / t.posts) order by a.entry)
    filter (where 2 * a.posts > t.posts) as shared
from totals as t
left join tallies as a on t.number = a.number
group by t.number, t.mean_about
