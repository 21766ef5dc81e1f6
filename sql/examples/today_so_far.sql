/* What is happening today?
One row a topic, for the hours of the last judged day, the most surprising first. */
with latest as (
    select max(day) as last_day from drift_hours
)

select
    h.topic,
    h.day,
    sum(h.n_posts)::bigint as posts,
    round(sum(h.expected_posts)) as expected_posts,
    sum(h.n_negative)::bigint as negative,
    round(sum(h.expected_negative)) as expected_negative,
    min(h.hour) filter (where h.status = 'surge') as first_surge_hour,
    arg_max(h.status, h.hour) as latest_status
from drift_hours as h
inner join latest as l on h.day = l.last_day
group by h.topic, h.day
order by min(h.p_value), h.topic
