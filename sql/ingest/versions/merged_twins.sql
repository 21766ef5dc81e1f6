-- Grain: one row a post of the topic $old that $into has too, with its key there.
-- Inputs: matches and incoming.
select
    $old::varchar as topic,
    n.id as post_id,
    n.created_at as post_time,
    $into::varchar as new_topic,
    m.post_id as new_id,
    m.post_time as new_time
from matches as m
inner join incoming as n on m.new_place = n.place
