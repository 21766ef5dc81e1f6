-- One row a scorer of text, with the topics that have its scoring of format 1.
select
    scorer,
    list(topic) as topics
from topics
where scorer_version is null and not starts_with(scorer, 'column:')
group by scorer
order by scorer
