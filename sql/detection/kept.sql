-- Grain: one row a topic and day that keeps its results, having had no text for a new scorer.
select
    g.topic,
    g.day
from segments as g
semi join drift_scores as s on g.topic = s.topic and g.day = s.day
where g.frozen
