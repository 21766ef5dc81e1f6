-- One row a topic, day and source whose gaps cover that day by at least $least_share.
-- A gap that a file of posts has filled since does not count.
with unfilled as (
    select
        gaps.topic,
        gaps.source,
        timezone($zone, gaps.started_at) as started_at,
        timezone($zone, gaps.ended_at) as ended_at
    from gaps
    where not exists (
        select 1 from recent_posts
        where
            recent_posts.topic = gaps.topic
            and recent_posts.created_at > gaps.started_at
            and recent_posts.created_at < gaps.ended_at
            and recent_posts.source not in (
                select sources.source from sources
                where sources.kind != 'folder'
            )
    )
)

select
    spans.topic,
    spans.day
from recent_segments as spans
inner join unfilled
    on
        spans.topic = unfilled.topic
        and spans.day between unfilled.started_at::date and unfilled.ended_at::date
group by spans.topic, spans.day, unfilled.source
having
    sum(epoch(
        least(unfilled.ended_at, (spans.day + 1)::timestamp)
        - greatest(unfilled.started_at, spans.day::timestamp)
    )) >= 86400 * $least_share
