-- Grain: one row a chosen topic and hour of the home's clock. Inputs: chosen (topic).
with hours as (
    select
        d.topic,
        d.day,
        unnest(range(1, 25)) as hours_gone,
        unnest(d.hourly_posts) as n_posts,
        unnest(d.hourly_negative) as n_negative
    from surge_days as d
    inner join chosen as c on d.topic = c.topic
)

select
    topic,
    day,
    n_posts,
    n_negative,
    day + to_hours(hours_gone) as hour_end
from hours
order by topic, hour_end
