-- Grain: one row a scored first day of events (topic, started_on), or its eve, with its window.
select
    score.topic,
    score.day,
    score.members
from span_drift_scores as score
semi join events on score.topic = events.topic and events.started_on - score.day between 0 and 1
where len(score.members) > 0
