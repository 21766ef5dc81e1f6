-- How many alerts of a flow's failure are waiting, or were queued since a time.
select count(*) as failures
from alerts
where
    kind = 'failure' and subject = $flow and status != 'dropped'
    and (created_at > $since or delivered_to = [])
