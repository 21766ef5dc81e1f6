-- Grain: one row a version of a post whose key has changed, under the new key.
-- Inputs: recent_versions, and moves (a topic, post_id and post_time, with the new ones).
select
    v.* replace (
        m.new_topic as topic, m.new_id as post_id, m.new_time as post_time, m.new_time::date as day
    )
from recent_versions as v
inner join moves as m on v.topic = m.topic and v.post_id = m.post_id and v.post_time = m.post_time
