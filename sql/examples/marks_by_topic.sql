/* How many alarms were real?
One row a topic with events, by what people marked them as. */
select
    topic,
    count(*) as events,
    count(*) filter (where mark = 'real') as real_ones,
    count(*) filter (where mark = 'expected') as expected,
    count(*) filter (where mark = 'false-alarm') as false_alarms,
    count(*) filter (where mark is null) as unmarked
from drift_events
group by topic
order by false_alarms desc, topic asc
