"""One run of the pipeline: what it works on, and what it has done so far."""

import uuid
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct

from ghvae.config import Settings
from ghvae.errors import SettingsError
from ghvae.store.home import Home
from ghvae.store.session import Days
from ghvae.store.transaction import Transaction

MOST_KEPT = 100  # sources and problems that a period names


@dataclass
class Counts:
    """What became of a source's records: they are stored, repeats, skipped or rejected."""

    stored: int = 0
    repeats: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    rejected: int = 0

    @property
    def records(self) -> int:
        return self.stored + self.repeats + self.skipped.total() + self.rejected

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.stored + other.stored,
            self.repeats + other.repeats,
            self.skipped + other.skipped,
            self.rejected + other.rejected,
        )


@dataclass
class Period:
    """What the runs since the last summary have done. The home keeps it until the next one."""

    since: datetime
    runs: int = 0
    counts: dict[str, Counts] = field(default_factory=dict)
    days_scored: int = 0
    event_ids: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def dump(self) -> dict[str, Any]:
        counts = {name: vars(count) for name, count in self.counts.items()}
        return vars(self) | {"since": self.since.isoformat(), "counts": counts}

    @classmethod
    def load(cls, dumped: dict[str, Any]) -> "Period":
        counts = {
            name: Counts(**count | {"skipped": Counter(count["skipped"])})
            for name, count in dumped["counts"].items()
        }
        return replace(cls(**dumped), since=datetime.fromisoformat(dumped["since"]), counts=counts)

    def __add__(self, later: "Period") -> "Period":
        counts = dict(self.counts)
        for name, count in later.counts.items():
            name = name if name in counts or len(counts) < MOST_KEPT else "others"
            counts[name] = counts.get(name, Counts()) + count
        return Period(
            self.since,
            self.runs + later.runs,
            counts,
            self.days_scored + later.days_scored,
            self.event_ids + later.event_ids,
            list(dict.fromkeys(self.problems + later.problems))[-MOST_KEPT:],
        )


class Unsummarised(Struct, frozen=True):
    period: dict[str, Any] | None = None  # as `Period.dump` gives it


class Run:
    """Steps add to it only after they commit, so a retry counts nothing twice."""

    def __init__(self, home: Home, settings: Settings, flow: str) -> None:
        self.home, self.settings, self.flow = home, settings, flow
        self.id = uuid.uuid4().hex
        self.started_at = datetime.now(UTC)
        self.prefect_run_id: str | None = None
        self.counts: dict[str, Counts] = {}  # by file or source
        self.columns: dict[str, dict[str, str]] = {}  # by file: where each role came from
        self.readings: dict[str, list[str]] = {}  # by file: how it was read, for the terminal
        self.notes: list[str] = []  # worth telling, and no failure
        self.trainings: list[dict[str, Any]] = []  # new rows of `models`
        self.days_scored = 0
        self.new_events: list[dict[str, Any]] = []
        self.source_errors: list[str] = []
        self.tracking_error: str | None = None
        self.period: Period | None = None  # what its summary covers, once it is recorded
        self._earlier: Period | None = None

    @property
    def total(self) -> Counts:
        return sum(self.counts.values(), Counts())

    @property
    def problems(self) -> list[str]:
        """What failed without stopping the run."""
        return [*self.source_errors, *filter(None, [self.tracking_error])]

    @property
    def today(self) -> date:
        return self.started_at.astimezone(ZoneInfo(self.settings.timezone)).date()

    def check_zone(self, db: Transaction) -> None:
        """Stored posts have their days from one zone, so only `rescore` may change it."""
        stored, wanted = db.load(Days).timezone, self.settings.timezone
        if db.count("posts") and stored != wanted:
            raise SettingsError(
                f"This home's days follow {stored}, and `timezone` is now {wanted}. "
                "Run `ghvae rescore` to move them, or set it back."
            )
        db.save(Days(wanted))

    def own_period(self, failure: str | None = None) -> Period:
        ids = [event["event_id"] for event in self.new_events]
        problems = [f"A {self.flow} run failed: {failure}"] if failure else self.problems
        return Period(self.started_at, 1, self.counts, self.days_scored, ids, problems)

    def record(self, failure: str | None = None) -> None:
        """Commit the row of `runs`. A daily run that ends well takes the period to summarise."""
        total = self.total
        row = {
            "run_id": self.id,
            "flow": self.flow,
            "started_at": self.started_at,
            "finished_at": datetime.now(UTC),
            "outcome": "failed" if failure else "partial" if self.problems else "completed",
            "message": failure or " ".join(self.problems) or None,
            "records_read": total.records,
            "posts_stored": total.stored,
            "repeats": total.repeats,
            "skipped": total.skipped.total(),
            "rejected": total.rejected,
            "days_scored": self.days_scored,
            "prefect_run_id": self.prefect_run_id,
            "mlflow_run_ids": [training["mlflow_run_id"] for training in self.trainings],
        }
        with self.home.writing() as db:
            db.upsert("runs", [row])
            stored = db.load(Unsummarised).period
            # A run is recorded again if publishing is retried or fails, and must count once.
            earlier = self._earlier or (Period.load(stored) if stored else Period(self.started_at))
            period = earlier + self.own_period(failure)
            db.save(Unsummarised(period.dump() if failure or self.flow != "daily" else None))
        self._earlier, self.period = earlier, period
