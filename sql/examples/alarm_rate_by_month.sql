/* How often is the alarm raised?
One row a month. Without real changes, drift_share is near the setting false_alarm_rate. */
select
    date_trunc('month', day)::date as first_day,
    count(*) as judged_days,
    count(*) filter (where status = 'drift') as drift_days,
    round(drift_days / judged_days, 4) as drift_share
from drift_scores
where p_value is not null
group by first_day
order by first_day
