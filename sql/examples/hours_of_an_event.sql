/* How did an event unfold?
One row an hour with posts, from the day before it. drift_hours has only the last week. */
with chosen as (
    -- The latest event. For another, add: where event_id = '...'
    select * from drift_events
    order by detected_on desc, event_id asc
    limit 1
)

select
    p.topic,
    date_trunc('hour', p.created_at) as hour_from,
    count(*) as posts,
    count(*) filter (where p.sentiment < -0.05) as negative,
    round(avg(p.sentiment), 3) as mean_sentiment
from posts as p
inner join chosen as e on p.topic = e.topic
where
    p.day between e.started_on - 1 and coalesce(e.ended_on, 'infinity')
    and p.excluded_by is null
group by p.topic, hour_from
order by hour_from
