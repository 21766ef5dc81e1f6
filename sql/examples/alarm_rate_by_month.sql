/* How often is the alarm raised?
One row a month. Without real changes, drift_share is near the setting false_alarm_rate.
alarm_days counts the days with an alarm of any kind, surges included. */
select
    date_trunc('month', day)::date as first_day,
    count(p_value) as judged_days,
    count(*) filter (where status = 'drift') as drift_days,
    round(drift_days / nullif(judged_days, 0), 4) as drift_share,
    count(alarmed_at) as alarm_days
from drift_scores
where p_value is not null or alarmed_at is not null
group by first_day
order by first_day
