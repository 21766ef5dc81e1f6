"""Write the report. The home's own is rewritten only when what it shows has changed."""

import hashlib
import os
import re
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

import psutil

from ghvae.config import Settings
from ghvae.errors import HomeError
from ghvae.ingest.copies import note_copy
from ghvae.ingest.files import Demo
from ghvae.report.content import Content
from ghvae.report.facts import Scope, Span
from ghvae.report.queries import TABLES, stale_sources
from ghvae.store.files import move_into_place
from ghvae.store.home import Home
from ghvae.store.session import Session

FILE_NAME = "report.html"
EVERYTHING = Scope()
# An hour without posts changes the hourly tables, and nothing of note.
_SHOWN = sorted(
    {*TABLES, "posts", "themes", "post_themes", "releases"} - {"surge_days", "drift_hours"}
)
_STAMP_WITHIN = 1_000  # bytes of the page's start
_NAME_LENGTH = 60  # characters of a file's name that its topics may take


def write_report(
    home: Home, settings: Settings, output: Path | None = None, scope: Scope = EVERYTHING
) -> Path:
    """Without `output`, a report of some topics or days goes to the working directory."""
    home.require()
    now = datetime.now(ZoneInfo(settings.timezone))
    own = home.path / FILE_NAME
    with home.reading() as db:
        stamp = _stamp(db, settings, now) if scope == EVERYTHING else ""
        if stamp and not output and _has_stamp(own, stamp):
            return own
        from ghvae.report.views import offline_report

        content = Content(db, settings, scope, now)
        page = offline_report(content, stamp)
    target = (output or (own if stamp else _name(scope, content.period))).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise HomeError(f"{target} is not a file. Give --output a name such as {FILE_NAME}.")
    try:
        _replace(target, page.encode())
    except OSError as error:
        raise HomeError(
            f"The report cannot be written to {target}: {error.strerror}. "
            "Fix that, or name another file with `ghvae report --output`."
        ) from error
    if target != own.resolve():
        note_copy(home.path, target)
    return target


def _stamp(db: Session, settings: Settings, now: datetime) -> str:
    """A digest of all that the page is made from, the code that makes it included."""
    about = (
        [part.name for table in _SHOWN for part in db.parts(table)],
        db.load(Demo),
        (settings.timezone, settings.false_alarm_rate, settings.min_posts),
        settings.alarms_per_year,
        stale_sources(db, settings, now),
        now.date(),
        max(path.stat().st_mtime for path in Path(str(files("ghvae.report"))).glob("*/*.html")),
    )
    return hashlib.sha256(repr(about).encode()).hexdigest()


def _has_stamp(path: Path, stamp: str) -> bool:
    try:
        with path.open("rb") as page:
            return stamp.encode() in page.read(_STAMP_WITHIN)
    except OSError:
        return False


def _name(scope: Scope, period: Span) -> Path:
    topics = re.findall(r"\w+", " ".join(scope.topics))
    parts = ["report", "-".join(topics)[:_NAME_LENGTH], *map(str, period)]
    return Path("_".join(filter(None, parts)) + ".html")


def _replace(target: Path, content: bytes) -> None:
    """No lock is held, so each process has its own draft, and clears those of the dead."""
    target.parent.mkdir(parents=True, exist_ok=True)
    for leftover in target.parent.glob(".ghvae-report.*.draft"):
        if not any(leftover.name == _draft_name(pid) for pid in psutil.pids()):
            leftover.unlink(missing_ok=True)
    draft = target.with_name(_draft_name(os.getpid()))
    try:
        draft.write_bytes(content)
        move_into_place(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _draft_name(pid: int) -> str:
    return f".ghvae-report.{pid}.draft"
