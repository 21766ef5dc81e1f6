-- Grain: one row an import that had one of the $fingerprints, the earliest first.
select
    i.*,
    k.* exclude (import_id)  -- noqa: RF02
from known_files as k
inner join imports as i on k.import_id = i.import_id
where k.fingerprint in (select unnest($fingerprints::varchar[]))
order by i.import_id::bigint
