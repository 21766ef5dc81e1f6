-- sqlfluff:dialect:postgres
-- Whether logical replication can tell which row of a table is deleted. The table is in `target`.
select
    pg_class.relreplident != 'd' or exists (
        select 1 from pg_index
        where pg_index.indrelid = pg_class.oid and pg_index.indisprimary
    ) as has_identity
from pg_class
inner join target on pg_class.oid = target.oid
