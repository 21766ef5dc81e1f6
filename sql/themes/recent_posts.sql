-- Grain: one row of the last $most placements of $topic up to the time $until.
select *
from span_placements
where topic = $topic and created_at <= $until
order by created_at desc, post_id desc
limit $most
