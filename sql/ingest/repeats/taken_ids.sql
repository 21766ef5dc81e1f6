-- Grain: one row a new post whose id and time another post has, with a suffix for its id.
-- Inputs: incoming, earlier and duplicates.
select
    f.place as taken_place,
    '~import' || f.import_id || if(d.nth > 1, '.' || d.nth, '') as suffix
from incoming as f
left join duplicates as d on f.place = d.place
where d.nth > 1 or (f.topic, f.id, f.t) in (select (e.topic, e.id, e.t) from earlier as e)
