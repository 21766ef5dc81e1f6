-- The first bad rows of each source since a time. Their reasons quote cells, so they are left out.
select
    source,
    min(line, $most) as first_lines,
    count(*) as n_rows
from rejected_rows
where rejected_at >= $since
group by source
order by source
limit $most
