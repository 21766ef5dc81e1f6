-- Grain: one row a post that the file may repeat.
-- Inputs: earlier_posts, nearby (this file's days), same_days, and own_imports (those whose bytes
-- this file has, or begins with). A post of no import is known by its file's name.
select
    p.*,
    p.text is null and exists (
        select 1 from forgotten as f
        where p.day < f.text_before and coalesce(p.topic = f.topic, true)
    ) as is_erased,
    case
        when p.import_id is not null then p.import_id in (select o.import_id from own_imports as o)
        else coalesce(p.file_digest = getvariable('digest'), p.source = getvariable('source'))
    end as is_own
from earlier_posts as p
semi join nearby as n on p.topic = n.topic and p.day = n.day
anti join same_days as s
    on p.topic = s.topic and p.t // 86400000000 = s.utc_day and s.import_id = getvariable('import')
