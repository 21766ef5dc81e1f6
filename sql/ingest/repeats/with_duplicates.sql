-- Grain: one row a file and id that it has more than once in a topic.
-- Inputs: staged, and suspects (hashes of the ids that several staged posts have).
select import_id from staged
where hash(topic, id) in (select suspects.hash from suspects)
group by import_id, hash(topic, id)
having count(*) > 1
