-- The rejected rows that hold an email address, or whose import left columns out.
select rejected.digest
from rejected_rows as rejected
left join imports on rejected.import_id = imports.import_id
where regexp_matches(rejected.raw, '\w@\w[\w-]*\.\w') or contains(imports.reading, 'left out')
