-- The runs that did not complete, and that no later run has made up for.
select
    run.flow,
    run.message
from runs as run
where
    run.outcome != 'completed'
    and run.flow in ('daily', 'ingest', 'retrain')
    and not exists (
        select 1 from runs as later
        where later.started_at > run.started_at and later.flow in (run.flow, 'daily')
    )
