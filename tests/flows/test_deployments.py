"""The upkeep of runs, on a real Prefect server that neither schedules nor runs them."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Completed, Crashed, Failed, Running, Scheduled

from ghvae.config import Schedule, Settings
from ghvae.flows import deployments
from ghvae.flows.deployments import shared_name
from ghvae.flows.upkeep import Upkeep


class Deployed:
    def __init__(self, home, client):
        self.client = client
        planned = deployments.deployments(home, Settings(), shared_name(home))
        self.ids = {flow: deployment.apply() for flow, deployment in planned.items()}

    def add(self, flow, state):
        return self.client.create_flow_run_from_deployment(self.ids[flow], state=state)

    def schedule(self, flow, hours):
        """Have the server's scheduler make the runs of a span of hours around now."""
        start, end = (datetime.now(UTC) + timedelta(hours=hour) for hour in hours)
        span = {"start_time": start.isoformat(), "end_time": end.isoformat(), "min_runs": 100}
        self.client.request("POST", f"/deployments/{self.ids[flow]}/schedule", json=span)

    def runs(self, state):
        where = {"deployment_id": {"any_": [*self.ids.values()]}}
        runs = self.client.read_flow_runs(flow_run_filter=FlowRunFilter(**where))
        return [run for run in runs if run.state_type == state]


@pytest.fixture
def deployed(on_prefect, tmp_path):
    with get_client(sync_client=True) as client:
        yield Deployed(tmp_path / "home", client)


@pytest.fixture
def upkeep(deployed):
    return Upkeep(deployed.client, deployed.ids)


def test_the_schedules_follow_the_settings_and_the_zone():
    settings = Settings(timezone="Asia/Tokyo", schedule=Schedule(score="7 1 * * *"))
    daily = deployments.deployments(Path("/homes/a"), settings, "x")["daily"]
    (schedule,) = (entry.schedule for entry in daily.schedules)
    assert (schedule.cron, schedule.timezone) == ("7 1 * * *", "Asia/Tokyo")
    assert daily.parameters == {"home": "/homes/a", "scheduled": True}
    assert daily.entrypoint == "ghvae.flows.daily.daily"


def test_polls_come_every_so_many_minutes():
    settings = Settings(schedule=Schedule(poll_minutes=5))
    (polls,) = deployments.deployments(Path("/a"), settings, "x")["ingest"].schedules
    assert polls.schedule.interval == timedelta(minutes=5)


def test_homes_of_one_name_do_not_share_deployments():
    assert shared_name(Path("/a/home")) != shared_name(Path("/b/home"))


@pytest.mark.parametrize("days", [1, 8])
def test_downtime_is_made_up_by_one_run(deployed, upkeep, days):
    deployed.schedule("ingest", (-5, 0))
    deployed.schedule("daily", (-24 * days, 0))
    if days > 7:
        deployed.schedule("retrain", (-24 * days, 0))
    assert len(deployed.runs("SCHEDULED")) > 5
    upkeep.catch_up(at_first_start=False)
    (run,) = deployed.runs("SCHEDULED")
    assert run.deployment_id == deployed.ids["daily"]
    assert run.parameters["scheduled"] == (days < 7)
    assert run.parameters["home"].endswith("home")


def test_a_restart_that_missed_nothing_adds_nothing(deployed, upkeep):
    deployed.add("daily", Completed())
    later = deployed.add("ingest", Scheduled(scheduled_time=datetime.now(UTC) + timedelta(hours=1)))
    upkeep.catch_up(at_first_start=True)
    assert [run.id for run in deployed.runs("SCHEDULED")] == [later.id]


def test_a_run_left_by_a_kill_is_ended_and_made_up_without_an_alert(deployed, upkeep):
    deployed.add("ingest", Running())
    upkeep.catch_up(at_first_start=False)
    assert len(deployed.runs("CRASHED")) == len(deployed.runs("SCHEDULED")) == 1
    assert upkeep.failures() == {}


def test_a_backlog_keeps_its_oldest_run_and_those_started_by_hand(deployed, upkeep):
    deployed.schedule("ingest", (-5, 0))
    oldest = min(deployed.runs("SCHEDULED"), key=lambda run: run.expected_start_time)
    by_hand = deployed.add("ingest", Scheduled())
    upkeep.thin_out()
    assert {run.id for run in deployed.runs("SCHEDULED")} == {oldest.id, by_hand.id}


def test_a_crash_is_reported_once(deployed, upkeep):
    deployed.add("ingest", Completed())
    deployed.add("daily", Crashed(message="Out of memory."))
    assert upkeep.failures() == {"daily": "Out of memory."}
    assert upkeep.failures() == {}


def test_a_partial_run_is_neither_reported_again_nor_made_up(deployed, upkeep):
    deployed.add("ingest", Failed(name="Partial", message="A file is bad."))
    assert upkeep.failures() == {}
    upkeep.catch_up(at_first_start=False)
    assert deployed.runs("SCHEDULED") == []


def test_a_run_without_a_process_is_ended_and_told(deployed, upkeep):
    deployed.add("daily", Running())
    upkeep.end_unfinished()
    assert list(upkeep.failures()) == ["daily"]


def test_due_runs_are_taken_once_and_oldest_first(deployed, upkeep):
    for flow, hours in (("ingest", -1), ("retrain", 1), ("daily", -2)):
        deployed.add(flow, Scheduled(scheduled_time=datetime.now(UTC) + timedelta(hours=hours)))
    assert [upkeep.take()[0], upkeep.take()[0], upkeep.take()] == ["daily", "ingest", None]


def test_a_run_that_hangs_is_cancelled(deployed, upkeep, monkeypatch):
    deployed.add("retrain", Running())
    assert upkeep.failures() == {}
    monkeypatch.setattr("ghvae.flows.upkeep.LONGEST_RUN", timedelta(0))
    assert list(upkeep.failures()) == ["retrain"]
    assert upkeep.is_cancelling()
    upkeep.end_unfinished()
    assert len(deployed.runs("CANCELLED")) == 1
