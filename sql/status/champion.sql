-- The model version that scores the days to come, if there is one.
select
    model_version,
    trained_through,
    verdict,
    list_max(took_force_on) as in_force_from
from models
where len(took_force_on) > 0
order by list_max(took_force_on) desc
limit 1
