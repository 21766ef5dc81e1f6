-- Grain: one row a file that has an id more than once in a topic.
-- Inputs: staged, and suspects (hashes of the ids that several staged posts have).
select distinct import_id from staged
where hash(topic, id) in (select suspects.hash from suspects)
group by import_id, hash(topic, id)
having count(*) > 1
