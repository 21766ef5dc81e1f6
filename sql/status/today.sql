-- One row a topic that has been judged today: its hours so far, the most alarming topic first.
select
    topic,
    case
        when bool_or(status = 'surge') then 'surge'
        -- An hour's forecast follows an incident that lasts, and its hours then look ordinary.
        when
            topic in (
                select e.topic from drift_events as e
                where e.state = 'open' and e.kind != 'trend' and e.direction != 'up'
            )
            then 'incident'
        when bool_or(status = 'warning') then 'warning'
        else arg_max(status, hour)
    end as status,
    sum(n_posts)::bigint as n_posts,
    round(sum(expected_posts))::bigint as expected_posts,
    sum(n_negative)::bigint as n_negative,
    round(sum(expected_negative))::bigint as expected_negative,
    min(p_value) as p_value
from drift_hours
where day = $today
group by topic
order by min(p_value) nulls last, topic
