"""Poll the configured sources. One that fails does not stop the others."""

import json
import logging
from typing import Any

from ghvae.connectors import folder
from ghvae.connectors.api import Paused
from ghvae.connectors.delivery import Delivery, Gap
from ghvae.connectors.poll import poll
from ghvae.connectors.settings import Source
from ghvae.errors import InputError, SourceError, without_secrets
from ghvae.ingest.files import ingest_files, printable
from ghvae.ingest.stage import File
from ghvae.readers.advice import as_keys
from ghvae.run import Counts, Run
from ghvae.workers import Workers, locally

log = logging.getLogger(__name__)

FILES_A_COMMIT = 200
ERRORS_KEPT = 20  # in `sources.last_error`; the run names every file


def poll_source(run: Run, source: Source, workers: Workers = locally) -> None:
    errors: list[str] = []
    cursor = json.loads(_row(run, source)["cursor"])
    waiting: list[Delivery] = []
    passed_over: list[str] = []
    try:
        if source.kind == "folder":
            passed_over = folder.passed_over(source, run.home.path)
        for delivery in poll(source, cursor, home=run.home.path, scratch=run.home.scratch):
            waiting.append(delivery)
            # A file in the scratch folder lasts only until the next delivery is asked for.
            passing = delivery.path and delivery.path.is_relative_to(run.home.scratch)
            if passing or len(waiting) == FILES_A_COMMIT:
                errors += _store(run, source, waiting, workers)
                waiting = []
            if errors and source.kind != "folder":
                break  # a platform's next cursor would pass over what was not stored
    except Paused as pause:
        run.notes.append(f"The source {source.label} reached its rate limit: {pause}")
    except SourceError as error:
        errors.append(str(error))
    errors += _store(run, source, waiting, workers)

    errors = [without_secrets(error) for error in errors]
    problem = " ".join(errors[:ERRORS_KEPT]) or None
    if len(errors) > ERRORS_KEPT:
        problem = f"{problem} And {len(errors) - ERRORS_KEPT:,} more files."
    row = _row(run, source) | {"last_polled_at": run.started_at, "last_error": problem}
    row["passed_over"] = listed = [printable(name) for name in passed_over[:ERRORS_KEPT]]
    if passed_over:
        names = ", ".join(listed) + ", ..." * (len(passed_over) > ERRORS_KEPT)
        run.notes.append(f"The source {source.label} has files of no kind that is read: {names}")
    with run.home.writing() as db:
        db.upsert("sources", [row if problem else row | {"last_success_at": run.started_at}])
    run.counts.setdefault(source.label, Counts())
    for message in errors:
        run.source_errors.append(f"The source {source.label} failed: {message}")
        log.warning("%s", run.source_errors[-1])


def _store(run: Run, source: Source, deliveries: list[Delivery], workers: Workers) -> list[str]:
    """Commit deliveries with their cursor. Return the errors of those that cannot be read."""
    if not deliveries:
        return []
    row = _row(run, source)
    cursor = json.loads(row["cursor"])
    for delivery in deliveries:
        cursor |= delivery.cursor
    row["cursor"] = json.dumps({key: value for key, value in cursor.items() if value is not None})
    on_disk = source.kind == "folder"
    files = [
        File(
            path,
            source.read_options,
            source.label,
            f"{source.label}/{printable(path.name)}" if on_disk else source.label,
            has_lines=on_disk,
        )
        for path in (delivery.path for delivery in deliveries)
        if path
    ]
    try:
        with run.home.one_commit():
            ingest_files(run, files, workers, row)
            _record_gaps(run, source, [gap for delivery in deliveries for gap in delivery.gaps])
    except InputError as error:
        if len(deliveries) == 1:
            return [_unreadable(source, deliveries[0], error)]
        half = len(deliveries) // 2
        halves = deliveries[:half], deliveries[half:]
        return [error for part in halves for error in _store(run, source, part, workers)]
    return []


def _record_gaps(run: Run, source: Source, gaps: list[Gap]) -> None:
    """Keep each gap as far as it is still unread. Its days are built again when it changes."""
    for gap in gaps:
        key = {"source": source.label, "started_at": gap.started_at}
        same = "source = $source and started_at = $started_at"
        with run.home.writing() as db:
            before = db.value(f"select max(ended_at) from gaps where {same}", key)
            if gap.ended_at <= gap.started_at and not before:
                continue
            topic = source.read_options.topic
            db.delete("gaps", same, key)
            if gap.ended_at > gap.started_at:
                db.upsert("gaps", [key | {"topic": topic, "ended_at": gap.ended_at}])
            days = "select topic, day from segments where topic = ? and day >= ?::date - 1"
            db.upsert("unbuilt", db.frame(days, [topic, gap.started_at]))


def _unreadable(source: Source, delivery: Delivery, error: InputError) -> str:
    """The cause, the key that fixes it, and the file. Later lines quote posts, and are left out."""
    cause = as_keys(str(error).partition("\n")[0])
    if source.kind != "folder" or not delivery.path:
        return cause
    place = printable(next(iter(delivery.cursor), delivery.path.name))
    cause = cause.replace(f"{source.label}/{printable(delivery.path.name)}", place)
    return f"{cause} Every poll tries {place} again, until it loads or you remove it."


def _row(run: Run, source: Source) -> dict[str, Any]:
    with run.home.reading() as db:
        rows = db.rows("from sources where source = ?", [source.label])
    row = rows[0] if rows else {"first_polled_at": run.started_at, "cursor": "{}"}
    return row | {
        "source": source.label,
        "kind": source.kind,
        "silent_after_hours": source.silent_after_hours,
    }
