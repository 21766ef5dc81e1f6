-- Grain: one row a post that has versions and may change when the import $import is taken back.
-- A post that it repeated has changed only if the first version had to be kept too.
select
    v.topic,
    v.post_id,
    v.post_time
from repeats as v
inner join posts as p on v.topic = p.topic and v.post_id = p.id and v.post_time = p.created_at
group by v.topic, v.post_id, v.post_time, p.import_id
having
    p.import_id = $import
    or (bool_or(v.import_id = $import) and bool_or(v.import_id is not distinct from p.import_id))
