-- Grain: one row a post as its first import brought it, unless `repeats` has that already.
-- Inputs: as_versions (posts), and recent_versions.
select p.*
from as_versions as p
anti join recent_versions as kept
    on
        p.topic = kept.topic and p.post_id = kept.post_id and p.post_time = kept.post_time
        and p.import_id is not distinct from kept.import_id
