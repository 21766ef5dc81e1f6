"""The three schedules, and the upkeep of their runs: no pile, no ghost and no silent crash."""

import asyncio
import hashlib
import logging
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import psutil
from prefect.client.orchestration import PrefectClient, get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.states import Cancelling, Crashed
from prefect.types.entrypoint import EntrypointType

from ghvae.alerts.outbox import deliver_alerts, queue_failure
from ghvae.config import Settings
from ghvae.errors import GhvaeError
from ghvae.flows.daily import daily
from ghvae.flows.ingest import ingest
from ghvae.flows.retrain import retrain
from ghvae.flows.runs import record_failure
from ghvae.status.summary import PARTIAL
from ghvae.store.home import Home

log = logging.getLogger(__name__)

NAME = "ghvae"
UPKEEP_SECONDS = 10
LONGEST_RUN = timedelta(hours=24)
UNFINISHED = ["PENDING", "RUNNING", "CANCELLING"]


def shared_name(home: Path) -> str:
    """A name that keeps this home's deployments apart from other homes' on one server."""
    digest = hashlib.sha256(bytes(home)).hexdigest()[:6]
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', home.name)}-{digest}"


def deployments(home: Path, settings: Settings, name: str) -> dict[str, RunnerDeployment]:
    crons, zone = settings.schedule, settings.timezone
    plan: dict[str, tuple[Any, Schedule, dict[str, Any]]] = {
        "ingest": (ingest, _polling(settings), {}),
        "daily": (daily, Cron(crons.score, timezone=zone), {"scheduled": True}),
        "retrain": (retrain, Cron(crons.retrain, timezone=zone), {}),
    }
    return {
        key: RunnerDeployment.from_flow(
            flow,
            name=name,
            schedule=schedule,
            parameters={"home": str(home), **parameters},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for key, (flow, schedule, parameters) in plan.items()
    }


def _polling(settings: Settings) -> Schedule:
    # Two minutes past the hour, so that an hour is judged as soon as its posts can be there.
    anchor = datetime(2025, 1, 1, 0, 2, tzinfo=ZoneInfo(settings.timezone))
    interval = timedelta(minutes=settings.schedule.poll_minutes)
    return Interval(interval, anchor_date=anchor, timezone=settings.timezone)


async def run(home: Path, settings: Settings, name: str, on_ready: Callable[[], None]) -> None:
    """Start the runs as they fall due, until SIGTERM."""
    # One at a time, since each holds the home's lock. The schedules stay on while we are down, so
    # that the runs which were missed tell the next start to catch up.
    runner = Runner(name, query_seconds=5, prefetch_seconds=0, limit=1, pause_on_shutdown=False)
    ids = {
        key: await runner.aadd_deployment(deployment)
        for key, deployment in deployments(home, settings, name).items()
    }
    async with get_client() as client:
        upkeep = Upkeep(client, ids)
        await upkeep.catch_up(at_first_start=bool(settings.sources))
        on_ready()
        watching = asyncio.create_task(_watch(upkeep, runner, home, settings))
        try:
            await runner.start()
        finally:
            watching.cancel()


def alert(home: Path, settings: Settings, flow: str, problem: str) -> None:
    try:
        queue_failure(Home(home), settings, flow, problem)
        deliver_alerts(Home(home), settings)
    except GhvaeError as error:
        log.warning("%s", error)


class Upkeep:
    """Looks after the runs of one home's deployments, whose ids it takes by flow."""

    def __init__(self, client: PrefectClient, ids: dict[str, UUID]) -> None:
        self._client, self._ids = client, ids
        self.latest: dict[str, UUID] = {}
        self._orphans: set[UUID] = set()

    async def catch_up(self, at_first_start: bool) -> None:
        """Put one daily run in the place of all that was missed or cut short."""
        behind = set()
        for flow in self._ids:
            for unfinished in await self._runs(flow, UNFINISHED):
                await self._mark_crashed(unfinished)
            while overdue := await self._overdue(flow):
                await self._delete(overdue)
                behind.add(flow)
            if last := await self._last(flow):
                self.latest[flow] = last.id
                if last.state_type != "COMPLETED" and last.state_name != PARTIAL:
                    behind.add(flow)
        if behind or (at_first_start and "daily" not in self.latest):
            # Off its schedule, the daily flow also does the training that is due.
            parameters = {"scheduled": "retrain" not in behind}
            await self._client.create_flow_run_from_deployment(
                self._ids["daily"], tags=["catch-up"], parameters=parameters
            )

    async def thin_out(self) -> None:
        """Leave each flow one waiting run. The oldest stays, so that no flow loses its turn."""
        for flow in self._ids:
            await self._delete([run for run in await self._overdue(flow) if run.auto_scheduled][1:])

    async def end_orphans(self, a_process_is_running: bool) -> None:
        """End the runs that have had no process twice in a row: the server missed their end."""
        earlier, self._orphans = self._orphans, set()
        for flow in () if a_process_is_running else self._ids:
            for unfinished in await self._runs(flow, UNFINISHED):
                self._orphans.add(unfinished.id)
                if unfinished.id in earlier:
                    await self._mark_crashed(unfinished)

    async def failures(self) -> dict[str, str]:
        """New failures by flow. A run that was killed, or that hangs, cannot tell of its own."""
        found = {}
        for flow in self._ids:
            last = await self._last(flow)
            if last and last.id != self.latest.get(flow):
                self.latest[flow] = last.id
                is_partial = last.state_name == PARTIAL  # it has told of itself
                if last.state and last.state_type in ("FAILED", "CRASHED") and not is_partial:
                    found[flow] = last.state.message or "The run failed."
            for running in await self._runs(flow, ["RUNNING"]):
                if running.start_time and datetime.now(UTC) - running.start_time > LONGEST_RUN:
                    found[flow] = "A run had not ended after a day, and was cancelled."
                    await self._client.set_flow_run_state(running.id, Cancelling())
        return found

    async def _mark_crashed(self, run: FlowRun) -> None:
        state: Any = Crashed(message="The run's process ended without telling Prefect.")
        await self._client.set_flow_run_state(run.id, state, force=True)

    async def _delete(self, runs: list[FlowRun]) -> None:
        for run in runs:
            try:
                await self._client.delete_flow_run(run.id)
            except ObjectNotFound:
                continue

    async def _overdue(self, flow: str) -> list[FlowRun]:
        due = {"before_": datetime.now(UTC)}
        return await self._runs(flow, ["SCHEDULED"], next_scheduled_start_time=due)

    async def _last(self, flow: str) -> FlowRun | None:
        ended = await self._read(
            {
                "deployment_id": {"any_": [self._ids[flow]]},
                "expected_start_time": {"before_": datetime.now(UTC)},
            },
            ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"],
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
            limit=1,
        )
        return ended[0] if ended else None

    async def _runs(self, flow: str, states: list[str], **where: Any) -> list[FlowRun]:
        where["deployment_id"] = {"any_": [self._ids[flow]]}
        return await self._read(where, states, sort=FlowRunSort.EXPECTED_START_TIME_ASC)

    async def _read(self, where: dict[str, Any], states: list[str], **how: Any) -> list[FlowRun]:
        matching = FlowRunFilter.model_validate(where | {"state": {"type": {"any_": states}}})
        return await self._client.read_flow_runs(flow_run_filter=matching, **how)


async def _watch(upkeep: Upkeep, runner: Runner, home: Path, settings: Settings) -> None:
    while True:
        await asyncio.sleep(UPKEEP_SECONDS)
        try:
            await upkeep.thin_out()
            await upkeep.end_orphans(bool(psutil.Process().children()))
            for flow, problem in (await upkeep.failures()).items():
                if not runner.stopping:
                    await asyncio.to_thread(alert, home, settings, flow, problem)
                    failed = Home(home), flow, problem, str(upkeep.latest.get(flow))
                    await asyncio.to_thread(record_failure, *failed)
        except Exception as error:  # mostly a server that is restarting; the next round goes on
            log.warning("The runs could not be checked (%s).", type(error).__name__)
