-- Grain: one row a post and later import that repeated its whole day, as `repeats` keeps it.
-- Inputs: as_versions (posts), and changing (rows of repeated_days).
select p.* replace (later.import_id as import_id, later.source as source)
from as_versions as p
inner join changing as later on p.topic = later.topic and p.day = later.day
where p.import_id::bigint < later.import_id::bigint
