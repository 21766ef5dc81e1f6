-- Grain: one row a finding about one thing: its posts' mean, and the version that most of them name.
-- Inputs: recent_posts, and wanted (number, topic, started_on, latest_day, post_id).
with found as (
    select
        w.number,
        p.sentiment,
        p.attributes['version'] as version,
        count(p.attributes['version']) over (partition by w.number, p.attributes['version']) as alike
    from wanted as w
    inner join recent_posts as p
        on w.topic = p.topic and w.post_id = p.id and p.day between w.started_on and w.latest_day
)

select
    number,
    round(avg(sentiment::decimal(18, 12)), 6) as mean_about,
    if(2 * max(alike) > count(*), arg_max(version, alike), null) as version,
    max(alike) as posts_in_version
from found
group by number
