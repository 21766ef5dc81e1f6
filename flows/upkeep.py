"""The queue of a home's scheduled runs in Prefect: no pile, no ghost and no silent crash."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling, Crashed, Pending

from ghvae.status.summary import PARTIAL

LONGEST_RUN = timedelta(hours=24)
UNFINISHED = ["PENDING", "RUNNING", "CANCELLING"]
ENDED = ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]


class Upkeep:
    """Looks after the runs of one home's deployments, whose ids it takes by flow."""

    def __init__(self, client: SyncPrefectClient, ids: dict[str, UUID]) -> None:
        self._client, self._ids = client, ids
        self.latest: dict[str, UUID] = {}

    def catch_up(self, at_first_start: bool) -> None:
        """Put one daily run in the place of all that was missed or cut short."""
        self.end_unfinished()
        behind = set()
        for flow in self._ids:
            while overdue := self._overdue(flow):
                self._delete(overdue)
                behind.add(flow)
            if last := self._last(flow):
                self.latest[flow] = last.id
                if last.state_type != "COMPLETED" and last.state_name != PARTIAL:
                    behind.add(flow)
        if behind or (at_first_start and "daily" not in self.latest):
            # Off its schedule, the daily flow also does the training that is due.
            parameters = {"scheduled": "retrain" not in behind}
            self._client.create_flow_run_from_deployment(
                self._ids["daily"], tags=["catch-up"], parameters=parameters
            )

    def take(self) -> tuple[str, FlowRun] | None:
        """Claim the run that has been due for longest, and name its flow."""
        flows = {deployment: flow for flow, deployment in self._ids.items()}
        for run in self._overdue():
            if self._client.set_flow_run_state(run.id, Pending()).status.value == "ACCEPT":
                return flows[run.deployment_id], self._client.read_flow_run(run.id)
        return None

    def thin_out(self) -> None:
        """Leave each flow one waiting run. The oldest stays, so that no flow loses its turn."""
        for flow in self._ids:
            self._delete([run for run in self._overdue(flow) if run.auto_scheduled][1:])

    def is_cancelling(self) -> bool:
        return bool(self._runs(["CANCELLING"]))

    def end_unfinished(self, on_purpose: bool = False) -> list[FlowRun]:
        """For when no process is at work: it was stopped, or the server missed a run's end."""
        unfinished = self._runs(UNFINISHED)
        for run in unfinished:
            state: Any = Crashed(message="The run's process ended without telling Prefect.")
            if on_purpose or run.state_type == "CANCELLING":
                state = Cancelled()
            self._client.set_flow_run_state(run.id, state, force=True)
        return unfinished

    def failures(self) -> dict[str, str]:
        """New failures by flow. A run that was killed, or that hangs, cannot tell of its own."""
        found = {}
        for flow in self._ids:
            last = self._last(flow)
            if last and last.id != self.latest.get(flow):
                self.latest[flow] = last.id
                is_partial = last.state_name == PARTIAL  # it has told of itself
                if last.state and last.state_type in ("FAILED", "CRASHED") and not is_partial:
                    found[flow] = last.state.message or "The run failed."
            for running in self._runs(["RUNNING"], flow):
                if running.start_time and datetime.now(UTC) - running.start_time > LONGEST_RUN:
                    found[flow] = "A run had not ended after a day, and was cancelled."
                    self._client.set_flow_run_state(running.id, Cancelling())
        return found

    def _delete(self, runs: list[FlowRun]) -> None:
        for run in runs:
            with suppress(ObjectNotFound):
                self._client.delete_flow_run(run.id)

    def _overdue(self, flow: str | None = None) -> list[FlowRun]:
        due = {"before_": datetime.now(UTC)}
        return self._runs(["SCHEDULED"], flow, next_scheduled_start_time=due)

    def _last(self, flow: str) -> FlowRun | None:
        past = {"before_": datetime.now(UTC)}
        return next(iter(self._runs(ENDED, flow, latest=True, expected_start_time=past)), None)

    def _runs(
        self, states: list[str], flow: str | None = None, latest: bool = False, **where: Any
    ) -> list[FlowRun]:
        """Of one flow or of all, oldest first; or only the latest."""
        where["deployment_id"] = {"any_": [self._ids[flow]] if flow else [*self._ids.values()]}
        where["state"] = {"type": {"any_": states}}
        return self._client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(where),
            sort=FlowRunSort(f"EXPECTED_START_TIME_{'DESC' if latest else 'ASC'}"),
            limit=1 if latest else None,
        )
