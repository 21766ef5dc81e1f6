"""Say what became of each file: in the run's counts, in `imports`, and in warnings."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec

from ghvae.ingest.imports import Row
from ghvae.ingest.repeats.sift import Sifted
from ghvae.ingest.stage import ReadJob, Staged
from ghvae.readers.batch import Reading
from ghvae.readers.wording import with_keys
from ghvae.run import Counts, Run
from ghvae.store.session import scan
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

_NEW_REJECTED = """
select distinct on (line, digest) * from (
    select $source as source, if($has_lines, line, null) as line, reason, raw,
        md5(coalesce(raw, '')) as digest, $now as rejected_at, $import_id as import_id
    from {rows}
) as new
anti join (select digest from rejected_rows where raw is null) using (digest)
where not exists (
    from rejected_rows as old
    where (old.source, old.digest) = (new.source, new.digest)
        and old.line is not distinct from new.line
)
"""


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
        given = {k: v for k, v in msgspec.structs.asdict(job.file.options).items() if v}
        if given["reposts"] == "keep":
            del given["reposts"]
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
            "options": msgspec.json.encode(given).decode(),
            "sha256": job.content.digest,
            "copy_of": self.known_as and (self.known_as["copy_of"] or self.known_as["import_id"]),
            "fingerprint": job.fingerprint,
            "mapping": self.reading.mapping,
            "skipped_by_reason": counts.skipped,
        }


def account(
    db: Transaction, run: Run, job: ReadJob, staged: Staged, sifted: Sifted, stored: int
) -> Load:
    """Count a file's records, list its bad rows, and warn where the user may not expect it."""
    for warning in (*staged.reading.warnings, *map(with_keys, _warnings(job, sifted))):
        log.warning("%s: %s", job.file.name, warning)
    skipped = staged.reading.skipped + Counter(forgotten=sifted.forgotten)
    counts = Counts(stored, sifted.repeats, skipped, _store_rejected(db, run, job, staged))
    if sifted.filled:
        run.notes.append(f"{job.file.name} filled in the sentiment of {sifted.filled:,} posts.")
    if job.file.options.replace and sifted.corrections:
        run.notes.append(f"{job.file.name} corrected {sifted.corrections:,} posts.")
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


def _warnings(job: ReadJob, sifted: Sifted) -> Iterator[str]:
    undo = f"`ghvae undo {job.import_id}`"
    if sifted.by_content:
        yield (
            f"{sifted.by_content:,} rows without an id that the home knows have the time and "
            "content of stored posts, and were taken for repeats. If they are other posts, add "
            "--keep-repeats."
        )
    if sifted.doubtful:
        yield (
            f"{sifted.doubtful:,} rows may be stored posts with another time or id. That cannot be "
            f"told, so they were stored. If they are repeats, {undo} takes the file back."
        )
    if sifted.renamed:
        yield (
            "Other stored posts have these rows' ids and times, so their ids got a suffix. If they "
            f"are corrections, run {undo} and load the file with --replace."
        )
    if sifted.corrections and not job.file.options.replace:
        yield (
            f"{sifted.corrections:,} repeats have another text, sentiment or time than the stored "
            "post, which was kept. If they are corrections, add --replace; if they are other "
            "posts, add --keep-repeats."
        )


def _store_rejected(db: Transaction, run: Run, job: ReadJob, staged: Staged) -> int:
    if not staged.rejected:
        return 0
    rows, file = scan(staged.rejected), job.file
    params = {"source": file.name, "has_lines": file.has_lines, "import_id": job.import_id}
    db.append("rejected_rows", _NEW_REJECTED.format(rows=rows), params | {"now": run.started_at})
    return db.value(f"select count(*) from {rows}")
