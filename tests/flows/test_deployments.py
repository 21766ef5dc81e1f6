"""The upkeep of runs, on a real Prefect server that neither schedules nor runs them."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Completed, Crashed, Failed, Running, Scheduled

from ghvae.config import Schedule, Settings
from ghvae.flows import deployments
from ghvae.flows.deployments import Upkeep, shared_name


class Deployed:
    def __init__(self, home):
        planned = deployments.deployments(home, Settings(), shared_name(home))
        self.ids = {flow: deployment.apply() for flow, deployment in planned.items()}

    def play(self, scene):
        async def main():
            async with get_client() as self.client:
                await scene(Upkeep(self.client, self.ids))

        asyncio.run(main())

    async def add(self, flow, state):
        return await self.client.create_flow_run_from_deployment(self.ids[flow], state=state)

    async def schedule(self, flow, hours):
        """Have the server's scheduler make the runs of a span of hours around now."""
        start, end = (datetime.now(UTC) + timedelta(hours=hour) for hour in hours)
        span = {"start_time": start.isoformat(), "end_time": end.isoformat(), "min_runs": 100}
        await self.client.request("POST", f"/deployments/{self.ids[flow]}/schedule", json=span)

    async def runs(self, state):
        where = {"deployment_id": {"any_": [*self.ids.values()]}}
        runs = await self.client.read_flow_runs(flow_run_filter=FlowRunFilter(**where))
        return [run for run in runs if run.state_type == state]


@pytest.fixture
def deployed(on_prefect, tmp_path):
    return Deployed(tmp_path / "home")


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
def test_downtime_is_made_up_by_one_run(deployed, days):
    async def scene(upkeep):
        await deployed.schedule("ingest", (-5, 0))
        await deployed.schedule("daily", (-24 * days, 0))
        if days > 7:
            await deployed.schedule("retrain", (-24 * days, 0))
        assert len(await deployed.runs("SCHEDULED")) > 5
        await upkeep.catch_up(at_first_start=False)
        (run,) = await deployed.runs("SCHEDULED")
        assert run.deployment_id == deployed.ids["daily"]
        assert run.parameters["scheduled"] == (days < 7)
        assert run.parameters["home"].endswith("home")

    deployed.play(scene)


def test_a_restart_that_missed_nothing_adds_nothing(deployed):
    async def scene(upkeep):
        await deployed.add("daily", Completed())
        later = await deployed.add(
            "ingest", Scheduled(scheduled_time=datetime.now(UTC) + timedelta(hours=1))
        )
        await upkeep.catch_up(at_first_start=True)
        assert [run.id for run in await deployed.runs("SCHEDULED")] == [later.id]

    deployed.play(scene)


def test_a_run_left_by_a_kill_is_ended_and_made_up_without_an_alert(deployed):
    async def scene(upkeep):
        await deployed.add("ingest", Running())
        await upkeep.catch_up(at_first_start=False)
        assert len(await deployed.runs("CRASHED")) == len(await deployed.runs("SCHEDULED")) == 1
        assert await upkeep.failures() == {}

    deployed.play(scene)


def test_a_backlog_keeps_its_oldest_run_and_those_started_by_hand(deployed):
    async def scene(upkeep):
        await deployed.schedule("ingest", (-5, 0))
        oldest = min(await deployed.runs("SCHEDULED"), key=lambda run: run.expected_start_time)
        by_hand = await deployed.add("ingest", Scheduled())
        await upkeep.thin_out()
        assert {run.id for run in await deployed.runs("SCHEDULED")} == {oldest.id, by_hand.id}

    deployed.play(scene)


def test_a_crash_is_reported_once(deployed):
    async def scene(upkeep):
        await deployed.add("ingest", Completed())
        await deployed.add("daily", Crashed(message="Out of memory."))
        assert await upkeep.failures() == {"daily": "Out of memory."}
        assert await upkeep.failures() == {}

    deployed.play(scene)


def test_a_partial_run_is_neither_reported_again_nor_made_up(deployed):
    async def scene(upkeep):
        await deployed.add("ingest", Failed(name="Partial", message="A file is bad."))
        assert await upkeep.failures() == {}
        await upkeep.catch_up(at_first_start=False)
        assert await deployed.runs("SCHEDULED") == []

    deployed.play(scene)


def test_a_run_without_a_process_is_ended_at_the_second_look(deployed):
    async def scene(upkeep):
        await deployed.add("daily", Running())
        for a_process_is_running in (False, True, False):
            await upkeep.end_orphans(a_process_is_running)
        assert len(await deployed.runs("RUNNING")) == 1
        await upkeep.end_orphans(False)
        assert list(await upkeep.failures()) == ["daily"]

    deployed.play(scene)


def test_a_run_that_hangs_is_cancelled(deployed, monkeypatch):
    async def scene(upkeep):
        await deployed.add("retrain", Running())
        assert await upkeep.failures() == {}
        monkeypatch.setattr(deployments, "LONGEST_RUN", timedelta(0))
        assert list(await upkeep.failures()) == ["retrain"]
        assert await deployed.runs("RUNNING") == []

    deployed.play(scene)
