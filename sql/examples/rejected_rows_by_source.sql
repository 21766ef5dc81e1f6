/* What was rejected?
One row a source with bad rows, with the first of them. */
select
    source,
    count(*) as bad_rows,
    min(line) as first_line,
    first(reason order by line, digest) as first_reason
from rejected_rows
group by source
order by bad_rows desc, source asc
