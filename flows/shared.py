"""What all flows share: how they retry, what they tell Prefect, and the run that each publishes.

`forget` cannot reach Prefect's database, so no word of a post and no cell of a file goes there.
"""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any

import prefect
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.logging.handlers import APILogHandler
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Failed

from ghvae.errors import GhvaeError
from ghvae.flows.runs import publish, running
from ghvae.run import Run
from ghvae.status.summary import PARTIAL, markdown, verdict, without_quotes

RETRY_SECONDS = [2.0, 10.0]


class Failure(Exception):
    """What Prefect sees of an error, whose own message and traceback may quote a post."""

    error: Exception

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        if isinstance(error, GhvaeError):
            failure = cls(without_quotes(str(error)))
        else:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            failure = cls(f"{type(error).__name__} in {place}. `ghvae status` has its message.")
        failure.error = error
        return failure


def flow(work: Callable[..., Run]) -> Any:
    """A function as a flow, whose final state in Prefect says what became of the run."""

    @wraps(work)
    def concluded(*arguments: Any, **options: Any) -> Any:
        # Dask's workers get this function by value, so it may name nothing that cannot be pickled.
        try:
            return _final_state(work(*arguments, **options))
        except Exception as error:
            return _failed(error)

    as_flow = prefect.flow(flow_run_name=_run_name, persist_result=False, validate_parameters=False)
    return as_flow(concluded)


def step(work: Callable[..., Any]) -> Callable[..., Any]:
    """A function that runs as a task, and raises what it would raise by itself."""
    as_task = task(work)

    def call(*arguments: Any, **options: Any) -> Any:
        with own_errors():
            return as_task(*arguments, **options)

    return call


def task(work: Callable[..., Any]) -> Any:
    """Each task commits all of its work or none, so it can be retried."""

    @wraps(work)
    def guarded(*arguments: Any, **options: Any) -> Any:
        try:
            return work(*arguments, **options)
        except Exception as error:
            raise Failure.of(error) from None

    return prefect.task(
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_may_pass,
        cache_policy=NO_CACHE,
        persist_result=False,
    )(guarded)


@contextmanager
def own_errors() -> Iterator[None]:
    """Raise a failed task's own error, in place of what Prefect saw."""
    try:
        yield
    except Failure as failure:
        raise failure.error from failure.error.__cause__


@contextmanager
def run_of(home: str, name: str) -> Iterator[Run]:
    with running(home, name, flow_run.id) as run, _logging_to_prefect():
        yield run
        step(publish)(run)
        if name == "daily":
            create_markdown_artifact(markdown(run), "daily-summary", "What came in and drifted")


def _run_name() -> str:
    return f"{flow_run.flow_name} {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"


def _final_state(run: Run) -> Any:
    name, message = verdict(run)
    message = without_quotes(message)
    # A caller in Python gets the run, with its problems. On a schedule only the colour shows.
    if name == PARTIAL and deployment.id:
        return Failed(name=name, message=message, data=Failure(message))
    return Completed(name=name, message=message, data=run)


def _failed(error: Exception) -> Any:
    """A caller in Python gets the error. On a schedule Prefect would, so stderr does instead."""
    failure = Failure.of(error)
    if deployment.id and not isinstance(error, GhvaeError):
        traceback.print_exception(error)
    return Failed(message=str(failure), data=failure if deployment.id else error)


def _may_pass(task: Any, task_run: Any, state: Any) -> bool:
    """A failure that names its own fix will only fail again."""
    return not isinstance(getattr(state.data, "error", None), GhvaeError)


class _WithoutQuotes(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_quotes(record.getMessage())


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    """Show our warnings in the run's page, where a scheduled run's owner looks for them."""
    logger, handler = logging.getLogger("ghvae"), APILogHandler()
    handler.setFormatter(_WithoutQuotes())
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _is_no_failure(record: logging.LogRecord) -> bool:
    """The run's final state has the message of a `Failure`, and its traceback says nothing."""
    return not (record.exc_info and isinstance(record.exc_info[1], Failure))


for _name in ("prefect.engine", "prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_name).addFilter(_is_no_failure)
