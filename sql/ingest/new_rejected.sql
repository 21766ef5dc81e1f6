-- Grain: one row a bad row of a file that `rejected_rows` lacks. What was erased is left out.
-- Inputs: bad_rows, rejected_rows and forgotten.
with numbered as (
    select distinct on (if($has_lines, b.line, null), b.raw)
        $source::varchar as source,
        if($has_lines, b.line, null) as line,
        b.reason,
        b.raw,
        md5(coalesce(b.raw, '')) as digest,
        $now::timestamptz as rejected_at,
        $import_id::varchar as import_id
    from bad_rows as b
),

cells as (
    select
        digest,
        unnest(row_cells(raw)) as cell
    from numbered
    where exists (select 1 from forgotten)
),

erased as (
    select digest from rejected_rows
    where raw is null
    union all
    select digest from cells
    where
        author_digest(cell) in (select forgotten.digest from forgotten)
        or id_digest(cell) in (select forgotten.digest from forgotten)
        or 'row ' || digest in (select forgotten.digest from forgotten)
)

select n.*
from numbered as n
anti join erased as e on n.digest = e.digest
anti join rejected_rows as r
    on n.source = r.source and n.digest = r.digest and n.line is not distinct from r.line
