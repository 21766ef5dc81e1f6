/* Which posts are behind an event?
The 50 of its days that pull hardest its way. */
with chosen as (
    -- The latest event. For another, add: where event_id = '...'
    select * from drift_events
    order by detected_on desc, event_id asc
    limit 1
)

select
    p.topic,
    p.created_at,
    p.author,
    p.sentiment,
    p.text,
    p.url
from posts as p
inner join chosen as e on p.topic = e.topic
where
    p.day between e.started_on and coalesce(e.ended_on, 'infinity')
    and p.excluded_by is null
order by
    case e.direction
        when 'down' then -p.sentiment
        when 'up' then p.sentiment
        when 'polarised' then p.intensity
        when 'muted' then -p.intensity
    end desc,
    p.reach desc,
    p.created_at asc,
    p.id asc
limit 50
