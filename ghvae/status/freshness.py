"""How fresh a home is. It reads what was last committed, so it waits for no run."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from ghvae import sql
from ghvae.config import Settings, load_settings
from ghvae.errors import SettingsError
from ghvae.sentiment.advice import better_scorings
from ghvae.status import current
from ghvae.status.current import Row
from ghvae.store.home import Home
from ghvae.store.manifest import FORMAT
from ghvae.store.session import Days, Session
from ghvae.tracking.state import moved_alias

UNSCORED = timedelta(2)  # yesterday may still be waiting for its run
SHOWN_RUNS = 5
GAPS_SHOWN_FOR = timedelta(7)
# Any run makes up for these.
FLOWS = ("daily", "ingest", "build", "score", "retrain", "upgrade", "restore")

_RUNS = "select flow, started_at, outcome, message, posts_stored, days_scored from runs"


def home_status(home: Home, settings: Settings | None = None) -> Row:
    """Without settings it reads the home's, and a fault in them is one more problem."""
    home.require()
    problems = []
    try:
        settings = settings or load_settings(home.path)
    except SettingsError as error:
        settings, problems = Settings(), [str(error)]
    now = datetime.now(UTC)
    interrupted = home.interrupted()
    with home.reading(upgrade=False) as db:
        today = now.astimezone(ZoneInfo(db.load(Days).timezone or settings.timezone)).date()
        sources, topics = _sources(db, settings, now), _topics(db, settings, today)
        status = {
            "notices": _notices(db, home, settings, sources, now),
            "posts": db.count("posts"),
            "champion": next(iter(db.rows(sql.relation("status/champion"))), None),
            "sources": sources,
            "topics": topics,
            "today": current.today(db, today),
            "open_events": current.open_events(db),
            "runs": db.rows(f"{_RUNS} order by started_at desc limit {SHOWN_RUNS}"),
        }
        problems += current.faults(db)
        problems += [f"The source {s['source']} {s['stale']}." for s in sources if s["stale"]]
        problems += _unfinished(db, interrupted)
        problems += [f"The topic {t['topic']} {t['stale']}." for t in topics if t["stale"]]
    for item in sources + topics:
        item["reason"], item["stale"] = item["stale"], bool(item["stale"])
    return {"home": str(home.path), "stale": bool(problems), "problems": problems, **status}


def _notices(
    db: Session, home: Home, settings: Settings, sources: list[Row], now: datetime
) -> list[str]:
    """What is worth knowing, and no failure."""
    if db.manifest.format < FORMAT:
        return [f"The home has format {db.manifest.format}. Any other command upgrades it."]
    passed_over = [
        f"The source {row['source']} has files of no kind that is read: {', '.join(files)}"
        for row in sources
        if (files := row["passed_over"])
    ]
    gaps = [
        f"The source {gap['source']} could not read the posts from "
        f"{gap['started_at']:%Y-%m-%d %H:%M} to {gap['ended_at']:%Y-%m-%d %H:%M} UTC."
        for gap in db.rows("from gaps where ended_at >= ? order by all", [now - GAPS_SHOWN_FOR])
    ]
    return [
        *passed_over,
        *gaps,
        *moved_alias(home, db),
        *better_scorings(db, home.path, settings.scorer),
    ]


def _sources(db: Session, settings: Settings, now: datetime) -> list[Row]:
    polled = {row["source"]: row for row in db.rows("select * exclude (cursor) from sources")}
    result = []
    for source in settings.sources:
        row = polled.get(source.label, {})
        since = row.get("last_post_at") or row.get("first_polled_at")
        if since is None:
            stale = "has never been polled"
        elif row["last_error"]:
            stale = f"failed: {row['last_error'].rstrip('.')}"
        elif (now - since).total_seconds() > 3600 * source.silent_after_hours:
            stale = f"has brought no post since {since:%Y-%m-%d %H:%M} UTC"
        else:
            stale = None
        facts = {key: row.get(key) for key in ("last_polled_at", "last_post_at", "passed_over")}
        result.append({"source": source.label, "kind": source.kind, **facts, "stale": stale})
    return result


def _topics(db: Session, settings: Settings, today: date) -> list[Row]:
    topics = db.rows(sql.relation("status/topics"), {"today": today})
    for topic in topics:
        last, first = topic["last_post_on"], topic.pop("first_day")
        topic["stale"] = None
        if last is None:  # all its posts are excluded, or dated in the future
            continue
        scored = topic["scored_through"] or (first or last) - timedelta(1)
        if (today - last).days > settings.stale_after_days and not topic["retired"]:
            topic["stale"] = f"has had no post since {last}"
        elif scored < min(last, today - UNSCORED):
            topic["stale"] = f"is not scored after {scored}"
    return topics


def _unfinished(db: Session, interrupted: str | None) -> list[str]:
    failures = [
        f"The last {run['flow']} run did not complete: {run['message']}"
        for run in db.rows(sql.relation("status/failed_runs"))
    ]
    if not interrupted or (interrupted in FLOWS and failures):
        return failures
    cure = "The next run finishes it" if interrupted in FLOWS else "Run it again to finish it"
    unpublished = (
        f"`{interrupted}` was interrupted after its commit, which is not published: the warehouse, "
        f"the report and the copies may show what was there before. {cure}."
    )
    return [unpublished, *failures]
