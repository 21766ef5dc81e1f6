"""Who does a step's jobs: this process, or the workers of a cluster (`flows/cluster.py`)."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol


class Workers(Protocol):
    """Calls `work` on the jobs, all at once or in shares, and keeps the results in order."""

    def __call__(self, work: Callable[[Any], list[Any]], jobs: Sequence[Any]) -> list[Any]: ...


def locally(work: Callable[[Any], list[Any]], jobs: Sequence[Any]) -> list[Any]:
    return work(jobs)
