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
    p.text
from posts as p
inner join chosen as e on p.topic = e.topic
where
    p.day between e.started_on and coalesce(e.ended_on, 'infinity')
    and p.sentiment is not null
order by
    if(e.kind = 'polarisation', p.intensity, p.sentiment * sign(e.size)) desc,
    p.created_at asc,
    p.id asc
limit 50
