"""Do the jobs of a run on a Dask cluster. Its scheduler reruns lost work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import Any

from ghvae.errors import SettingsError, without_secrets
from ghvae.flows.shared import own_errors, task
from ghvae.progress import progress
from ghvae.workers import Workers, locally


@contextmanager
def workers_at(address: str | None) -> Iterator[Workers]:
    if not address:
        yield locally
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise SettingsError(
            "`dask_address` needs the dask extra: in a clone, run pip install '.[dask]'."
        ) from None

    with ExitStack() as stack:
        try:
            runner = stack.enter_context(DaskTaskRunner(address=address))
            runner.client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise SettingsError(
                f"No Dask worker answers at `dask_address` ({without_secrets(str(error))}). "
                "Start the scheduler and its workers, or unset it."
            ) from None

        # Prefect sends the calling task's arguments to the worker, and those cannot be pickled.
        in_flow = copy_context()

        def on_cluster(work: Callable[[Any], list[Any]], jobs: Sequence[Any]) -> list[Any]:
            as_task = task(work)
            futures = [in_flow.run(runner.submit, as_task, {"jobs": [job]}) for job in jobs]
            results = []
            with own_errors(), progress(f"Jobs of {work.__name__}", len(jobs)) as advance:
                for future in futures:
                    results += future.result()
                    advance(1)
            return results

        yield on_cluster
