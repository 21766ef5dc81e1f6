-- Grain: one row a post whose short id names a different post too.
-- Input: named.
select
    post_id,
    topic,
    post_time
from named
where short_id is not null
qualify count(distinct content) over (partition by short_id) > 1
order by post_id, post_time, topic
