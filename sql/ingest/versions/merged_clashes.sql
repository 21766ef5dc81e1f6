-- Grain: one row a post of the topic $old whose id and time another post has in $into.
select
    own.topic,
    own.id as post_id,
    own.created_at as post_time,
    own.topic as new_topic,
    own.id || '~import' || coalesce(own.import_id, '') as new_id,
    own.created_at as new_time
from posts as own
semi join posts as other
    on other.topic = $into and own.id = other.id and own.created_at = other.created_at
where own.topic = $old
