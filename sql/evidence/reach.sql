-- Grain: one row an event and post among those of most reach, from all of the event's posts.
-- Inputs: span_posts, and wanted (event_id, topic, day).
with widest as (
    select
        w.event_id,
        unnest(max(
            {
                'reach': p.reach,
                'id': p.id,
                'text': left(p.text, $text_length),
                'url': p.url,
                'sentiment': p.sentiment
            },
            $candidates
        )) as post
    from span_posts as p
    inner join wanted as w on p.topic = w.topic and p.day = w.day
    where p.reach > 0 and p.text is not null
    group by w.event_id
)

select
    event_id,
    unnest(post)  -- noqa: AL03
from widest
order by event_id asc, post desc
