-- Grain: one row a version that was first seen in the week from $since to $until, the worst first.
select
    topic,
    version,
    n_posts,
    verdict,
    title
from releases
where first_seen between $since and $until and verdict != 'too_few'
order by verdict != 'worse', -n_posts, topic, version
