-- Grain: one row a topic with a recent event or alert.
select topic from drift_events
where coalesce(ended_on, 'infinity') >= $since
union
select topic from alerts
where status = 'pending' or created_at >= $since
