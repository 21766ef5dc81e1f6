-- One row a chosen topic with more than $most distinct texts in unscored, or on one stored day.
select topic
from unscored
where list_contains($topics::varchar[], topic)
group by topic
having count(distinct hash(text)) > $most
union
select topic
from text_days
where list_contains($topics::varchar[], topic) and n_texts > $most
order by topic
