-- Grain: one row a chosen topic and day that some signal could judge. Inputs: chosen (topic).
with days as (
    select
        m.p_value as mood_p_value,
        s.p_value as surge_p_value,
        coalesce(m.topic, s.topic) as topic,
        coalesce(m.day, s.day) as day
    from drift_scores as m
    full join surge_days as s on m.topic = s.topic and m.day = s.day
    where m.p_value is not null or s.p_value is not null
)

select d.*
from days as d
inner join chosen as c on d.topic = c.topic
