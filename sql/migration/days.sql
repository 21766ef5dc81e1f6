-- One row a topic and day that has posts or a segment, and is not waiting to be built.
select
    topic,
    day
from posts
union
select
    topic,
    day
from segments
except
select
    topic,
    day
from unbuilt
