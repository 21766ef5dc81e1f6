-- For Prefect's SQLite database: every place in which a run could leave text.
delete from log;
delete from artifact_collection;
delete from artifact;
delete from event_resources;
delete from events;
update flow_run_state set message = null, data = null;
update task_run_state set message = null, data = null
