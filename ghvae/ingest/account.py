"""Say what became of each file: in the run's counts, in `imports`, and in warnings."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ghvae.ingest.imports import Row
from ghvae.ingest.queries import define_macros, query, temp_view
from ghvae.ingest.repeats.staged import Delivery
from ghvae.ingest.stage import ReadJob, Staged
from ghvae.readers.batch import Reading
from ghvae.run import Counts, Run
from ghvae.store.session import scan
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Load:
    job: ReadJob
    reading: Reading
    counts: Counts
    known_as: Row | None = None  # the import that had the same bytes

    @property
    def is_new_import(self) -> bool:
        if self.known_as and self.known_as["source"] == self.job.file.name:
            return False
        return bool(self.counts.stored or self.counts.repeats or self.counts.rejected)

    def row(self, now: datetime) -> Row:
        job, counts = self.job, self.counts
        return {
            "import_id": job.import_id,
            "source": job.file.name,
            "imported_at": now,
            "records_read": counts.records,
            "posts_stored": counts.stored,
            "repeats": counts.repeats,
            "skipped": counts.skipped.total(),
            "rejected": counts.rejected,
            "reading": "\n".join(self.reading.lines()),
            "options": job.options,
            "sha256": job.content.digest,
            "file_bytes": job.content.size,
            "copy_of": self.known_as and (self.known_as["copy_of"] or self.known_as["import_id"]),
            "fingerprint": job.fingerprint,
            "mapping": self.reading.mapping,
            "skipped_by_reason": counts.skipped,
        }


def account(
    db: Transaction, run: Run, job: ReadJob, staged: Staged, file: Delivery, stored: int
) -> Load:
    """Count a file's records, list its bad rows, and say what the user may not expect."""
    name = job.file.name
    for warning in staged.reading.warnings:
        log.warning("%s: %s", name, warning)
    if file.doubtful:
        log.warning(
            f"{name}: {file.doubtful:,} rows look like stored posts, but too little agrees to be "
            f"sure, so they were kept. If they are repeats, `ghvae undo {job.import_id}` takes "
            "the file back."
        )
    if file.filled:
        run.notes.append(f"{name} filled in the sentiment of {file.filled:,} posts.")
    if file.edited:
        run.notes.append(f"{name} replaced {file.edited:,} posts with their edited versions.")
    skipped = staged.reading.skipped + Counter(forgotten=file.forgotten)
    counts = Counts(stored, file.repeats, skipped, _store_rejected(db, run, job, staged))
    return Load(job, staged.reading, counts)


def account_for_known(job: ReadJob, earlier: Sequence[Row]) -> Load:
    """A file that is not read again: all of its posts are repeats."""
    row = next((row for row in earlier if row["source"] == job.file.name), earlier[0])
    repeats = row["posts_stored"] + row["repeats"]
    counts = Counts(0, repeats, Counter(row["skipped_by_reason"]), row["rejected"])
    return Load(job, Reading(row["mapping"]), counts, row)


def tell(run: Run, load: Load) -> None:
    """Add a committed load to the run."""
    file, reading = load.job.file, load.reading
    run.counts[file.source] = run.counts.get(file.source, Counts()) + load.counts
    if not (file.has_lines and reading.mapping):
        return
    lines = reading.lines()
    if reading.first_post:
        lines.append(f"first post: {reading.first_post}")
    if load.known_as:
        lines.append(f"loaded before, as import {load.known_as['import_id']}")
    elif load.is_new_import:
        lines.append(f"import {load.job.import_id}")
    run.columns[file.name], run.readings[file.name] = reading.mapping, lines


def _store_rejected(db: Transaction, run: Run, job: ReadJob, staged: Staged) -> int:
    if not staged.rejected:
        return 0
    define_macros(db)
    temp_view(db, "bad_rows", f"from {scan(staged.rejected)}")
    params = {"source": job.file.name, "has_lines": job.file.has_lines, "import_id": job.import_id}
    db.append("rejected_rows", query("new_rejected"), params | {"now": run.started_at})
    return db.value("select count(*) from bad_rows")
