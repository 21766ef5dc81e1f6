-- Grain: one row a post of part_posts, with its new rule where `changes` has one.
select p.* replace (if(c.row is null, p.excluded_by, c.rule) as excluded_by)  -- noqa: AM04
from part_posts as p
left join changes as c on p.row = c.row
