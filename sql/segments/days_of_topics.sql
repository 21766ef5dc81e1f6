-- One row a wanted topic and day with posts, from that topic's own day on.
select
    own.topic,
    own.day,
    own.usable or own.incomplete is true as usable
from recent_segments as own
inner join wanted on own.topic = wanted.topic
where own.day >= wanted.since
