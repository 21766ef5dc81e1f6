"""What all flows share: how they retry, and the run that each opens and publishes."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import wraps
from typing import Any

import prefect
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Failed

from ghvae.errors import GhvaeError
from ghvae.flows.runs import publish, running
from ghvae.run import Run
from ghvae.status.summary import PARTIAL, markdown, verdict

RETRY_SECONDS = [2.0, 10.0]


def _run_name() -> str:
    return f"{flow_run.flow_name} {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"


def flow(work: Callable[..., Run]) -> Any:
    """A function as a flow, whose final state in Prefect says what became of the run."""

    @wraps(work)
    def concluded(*arguments: Any, **options: Any) -> Any:
        # Dask's workers get this function by value, so it may name nothing that cannot be pickled.
        return _final_state(work(*arguments, **options))

    as_flow = prefect.flow(flow_run_name=_run_name, persist_result=False, validate_parameters=False)
    return as_flow(concluded)


def _final_state(run: Run) -> Any:
    name, message = verdict(run)
    # A caller in Python gets the run, with its problems. On a schedule only the colour shows.
    if name == PARTIAL and deployment.id:
        return Failed(name=name, message=message, data=GhvaeError(message))
    return Completed(name=name, message=message, data=run)


def step(work: Callable[..., Any]) -> Any:
    """A plain function as a task. Each commits all of its work or none, so it can be retried."""
    return prefect.task(
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_may_pass,
        cache_policy=NO_CACHE,
        persist_result=False,
    )(work)


@contextmanager
def run_of(home: str, name: str) -> Iterator[Run]:
    with running(home, name, flow_run.id) as run, _logging_to_prefect():
        yield run
        step(publish)(run)
        if name == "daily":
            create_markdown_artifact(markdown(run), "daily-summary", "What came in and drifted")


def _may_pass(task: Any, task_run: Any, state: Any) -> bool:
    """A failure that names its own fix will only fail again."""
    return not isinstance(state.data, GhvaeError)


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    """Show our warnings in the run's page, where a scheduled run's owner looks for them."""
    from prefect.logging.handlers import APILogHandler

    logger, handler = logging.getLogger("ghvae"), APILogHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
