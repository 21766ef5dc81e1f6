"""One run of the pipeline: what it works on, and what it has done so far."""

import logging
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from ghvae.config import Settings
from ghvae.errors import SettingsError
from ghvae.store.home import Home
from ghvae.store.session import Session

log = logging.getLogger(__name__)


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
        self.destination_errors: list[str] = []
        self.tracking_error: str | None = None

    @property
    def total(self) -> Counts:
        return sum(self.counts.values(), Counts())

    @property
    def problems(self) -> list[str]:
        """What failed without stopping the run."""
        return [*self.source_errors, *self.destination_errors, *filter(None, [self.tracking_error])]

    @property
    def today(self) -> date:
        return self.started_at.astimezone(ZoneInfo(self.settings.timezone)).date()

    def check_zone(self, db: Session) -> None:
        """Stored posts have their days from one zone, so only `rescore` may change it."""
        stored, wanted = db.state.get("timezone"), self.settings.timezone
        if db.count("posts") and stored != wanted:
            raise SettingsError(
                f"This home's days follow {stored}, and `timezone` is now {wanted}. "
                "Run `ghvae rescore` to move them, or set it back."
            )
        db.state["timezone"] = wanted

    def record(self, failure: str | None = None) -> None:
        """Commit the row of `runs`."""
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
