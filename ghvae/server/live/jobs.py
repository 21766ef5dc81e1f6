"""A person's changes, made one at a time. Each waits for the home, and no page waits for it."""

import logging
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event

from ghvae.errors import GhvaeError, InputError, without_secrets

log = logging.getLogger(__name__)

MAX_WAITING, REMEMBERED = 100, 1_000


@dataclass(frozen=True)
class Outcome:
    lines: list[str]
    undo: "Callable[[], Outcome] | None" = None
    failed: bool = False


@dataclass
class Job:
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    outcome: Outcome | None = None
    ended: Event = field(default_factory=Event)


class Jobs:
    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._jobs: dict[str, Job] = {}

    @property
    def waiting(self) -> int:
        return sum(job.outcome is None for job in list(self._jobs.values()))

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def start(self, work: Callable[[], Outcome]) -> Job:
        if self.waiting >= MAX_WAITING:
            raise InputError(f"{MAX_WAITING} changes are waiting for a run to end. Try later.")
        job = Job()
        self._jobs[job.id] = job
        for old in list(self._jobs)[:-REMEMBERED]:
            self._jobs.pop(old, None)
        self._worker.submit(_run, job, work)
        return job


def _run(job: Job, work: Callable[[], Outcome]) -> None:
    try:
        job.outcome = work()
    except GhvaeError as error:
        job.outcome = Outcome([without_secrets(str(error))], failed=True)
    except Exception:
        log.exception("A change from the live report failed.")
        job.outcome = Outcome(["That failed. The log of `ghvae serve` has the cause."], failed=True)
    job.ended.set()
