-- Grain: one row an import that had one of the $fingerprints, the earliest first.
select *
from known_files
inner join imports using (import_id)
where fingerprint in (select unnest($fingerprints::varchar[]))
order by import_id::bigint
