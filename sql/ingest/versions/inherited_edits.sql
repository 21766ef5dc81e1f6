-- Grain: one row a later version that says what an edit of the import $import said.
select
    later.topic,
    later.post_id,
    later.post_time,
    later.import_id
from repeats as later
semi join repeats as edit
    on
        later.topic = edit.topic and later.post_id = edit.post_id
        and later.post_time = edit.post_time
        and edit.import_id = $import and edit.replaces
        and later.import_id::bigint > edit.import_id::bigint
        and hash(later.text) = hash(edit.text)
        and not scores_differ(later.sentiment, edit.sentiment)
