-- One row a topic that has been scored.
-- Days after its last post were judged empty, and their posts may yet bring news.
select
    topic,
    least(scored_through, last_day) as judged_through
from topics
where scored_through is not null
