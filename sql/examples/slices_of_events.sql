/* Whom did each event hit?
One row an event and slice, such as one version of an app, that carries much of its change. */
select
    e.topic,
    e.started_on,
    s.item as slice,
    s.changed,
    s.before as share_before,
    s.during as share_during,
    s.sentiment_before,
    s.sentiment as sentiment_during,
    s.of_change
from drift_events as e
inner join drift_evidence as s on e.event_id = s.event_id
where s.kind = 'slice'
order by e.started_on desc, e.topic asc, s.rank asc
