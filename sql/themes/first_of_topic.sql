-- Grain: one row of the first $most placements of $topic.
select *
from placements
where topic = $topic
order by created_at, post_id
limit $most
