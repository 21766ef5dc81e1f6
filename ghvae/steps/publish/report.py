"""Write the report, from a bounded part of the home's history."""

import os
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl
import psutil

from ghvae.config import Settings
from ghvae.errors import HomeError
from ghvae.report.content import Facts
from ghvae.report.page import render
from ghvae.store.files import move_into_place
from ghvae.store.home import Home
from ghvae.store.session import Session

FILE_NAME = "report.html"
MAX_TOPICS = 1_000
MAX_EVENTS = 500
MAX_DAYS = 731
MAX_POINTS = 90_000  # topics times days
SILENCE_SHOWN = 28  # days drawn after a topic's last post

_TOPICS = """
select topic, last_day
from topics
left join drift_events using (topic)
group by topic, last_day
order by max(coalesce(ended_on, last_day)) filter (event_id is not null) desc nulls last, topic
limit ?
"""

_SCORES = """
select
    topic, day, n_posts, mean_sentiment, expected_sentiment, expected_low, expected_high,
    volume_ratio, p_value, status, direction
from {scores}
join shown using (topic)
where day between shown.first and shown.last
"""

_EVENTS = """
select drift_events.*
from drift_events
join shown using (topic)
where coalesce(ended_on, shown.last) >= shown.first
order by ended_on desc nulls first, p_value, event_id
limit ?
"""

_EVIDENCE = "from drift_evidence where event_id in (select unnest($ids::varchar[])) order by rank"

_STALE_SOURCES = """
select source, last_error is not null as failing, last_post_at
from sources
where source in (select unnest($configured::varchar[])) and (
    failing or epoch($now - coalesce(last_post_at, first_polled_at)) > silent_after_hours * 3600
)
order by source
"""


def write_report(home: Home, settings: Settings, output: Path | None = None) -> Path:
    home.require()
    with home.reading() as db:
        facts = _read(db, settings)
    target = (output or home.path / FILE_NAME).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise HomeError(f"{target} is not a file. Give --output a name such as {FILE_NAME}.")
    try:
        _replace(target, render(facts).encode())
    except OSError as error:
        raise HomeError(
            f"The report cannot be written to {target}: {error.strerror}. "
            "Mend that, or name another file with `ghvae report --output`."
        ) from error
    return target


def _read(db: Session, settings: Settings) -> Facts:
    now = datetime.now(ZoneInfo(settings.timezone))
    topics = db.rows(_TOPICS, [MAX_TOPICS])
    through: date | None = db.value("select max(day) from drift_scores")
    end = through or now.date()
    days = min(MAX_DAYS, MAX_POINTS // max(len(topics), 1))
    # Each topic has its own span, or one whose posts stopped long ago would be drawn empty.
    shown = (
        pl.DataFrame(topics, schema={"topic": pl.String, "last_day": pl.Date})
        .with_columns(last=pl.min_horizontal(pl.col("last_day") + timedelta(SILENCE_SHOWN), end))
        .with_columns(first=pl.col("last") - timedelta(days - 1))
    )
    scores = db.source("drift_scores", min(shown["first"], default=end))
    events = db.rows(_EVENTS, [MAX_EVENTS], shown=shown)
    configured = [source.label for source in settings.sources]
    return Facts(
        topics=topics,
        scores=db.frame(_SCORES.format(scores=scores), shown=shown),
        events=events,
        evidence=db.rows(_EVIDENCE, {"ids": [event["event_id"] for event in events]}),
        stale_sources=db.rows(_STALE_SOURCES, {"configured": configured, "now": now}),
        all_topics=db.count("topics"),
        all_events=db.count("drift_events"),
        through=through,
        written_at=now,
        simulated=bool(db.state.get("simulated")),
        mixed=bool(db.state.get("mixed")),
        false_alarm_rate=settings.false_alarm_rate,
        min_posts=settings.min_posts,
    )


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
