-- Grain: one row, which says what ways of comparing could pair anything.
-- Input: unpaired.
with deliveries as (
    select
        is_new,
        bool_or(is_own) as is_own,
        time_precision(t, unit) as time_precision,
        count(author_hash) > 0 as has_authors
    from unpaired
    group by is_new, delivery
)

select
    count(distinct is_new) = 2 as has_both_sides,
    coalesce(bool_or(is_own), false) as has_own,
    count(*) filter (not is_new) > 1 as has_several_imports,
    count(distinct time_precision) > 1 as may_be_rounded,
    count(distinct is_new) filter (has_authors) = 2 as has_authors
from deliveries
