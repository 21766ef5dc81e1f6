-- Grain: one row a topic and day that keeps its results, as its text was gone at a change of scorer.
select
    g.topic,
    g.day
from segments as g
semi join drift_scores as s on g.topic = s.topic and g.day = s.day
where g.frozen
