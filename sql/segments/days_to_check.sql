-- One row a segment that is checked for missing hours (it is due), or is compared with one.
select
    own.topic,
    own.day,
    own.n_posts,
    own.hour_bits,
    own.incomplete is true as incomplete,
    own.day >= spans.first_day as due
from recent_segments as own
inner join spans on own.topic = spans.topic
where
    own.day between spans.first_day - $window_days::integer and spans.last_day
    and (own.usable or own.incomplete)
