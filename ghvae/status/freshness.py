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

DORMANT = timedelta(28)  # a topic silent for this long, while others go on, has been retired
UNSCORED = timedelta(2)  # yesterday may still be waiting for its run
SHOWN_RUNS = 5
FLOWS = ("daily", "ingest", "build", "score", "upgrade")  # which are no commands

_CHAMPION = """
select model_version, trained_through, list_max(took_force_on) as in_force_from, verdict
from models where len(took_force_on) > 0 order by list_max(took_force_on) desc limit 1
"""
# The first release's hourly polls left their days in `unbuilt`, as a run that failed does.
_TOPICS = """
with fresh as (select topic, max(day) as day from unbuilt where day <= ? group by topic)
select topic, scorer, greatest(last_day, day) as last_post_on, scored_through, first_day, retired
from topics left join fresh using (topic) order by topic
"""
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
    if command := home.interrupted():
        problems.append(_unpublished(command))
    with home.reading(upgrade=False) as db:
        today = now.astimezone(ZoneInfo(db.load(Days).timezone or settings.timezone)).date()
        sources, topics = _sources(db, settings, now), _topics(db, settings, today)
        status = {
            "notices": better_scorings(db, home.path),
            "posts": db.count("posts"),
            "champion": next(iter(db.rows(_CHAMPION)), None),
            "sources": sources,
            "topics": topics,
            "today": current.today(db, today),
            "open_events": current.open_events(db),
            "runs": db.rows(f"{_RUNS} order by started_at desc limit {SHOWN_RUNS}"),
        }
        if db.manifest.format < FORMAT:
            status["notices"] = [
                f"The home has format {db.manifest.format}. Any other command upgrades it."
            ]
        problems += current.faults(db)
        problems += [f"The source {s['source']} {s['stale']}." for s in sources if s["stale"]]
        problems += _failures(db)
        problems += [f"The topic {t['topic']} {t['stale']}." for t in topics if t["stale"]]
    for item in sources + topics:
        item["reason"], item["stale"] = item["stale"], bool(item["stale"])
    return {"home": str(home.path), "stale": bool(problems), "problems": problems, **status}


def _unpublished(command: str) -> str:
    finish = "The next run" if command in FLOWS else f"`ghvae {command}` again, or the next run,"
    return (
        f"`{command}` was interrupted: its change is committed, but the warehouse, the report and "
        f"the copies may still show what was there before. {finish} publishes it."
    )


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
        times = {key: row.get(key) for key in ("last_polled_at", "last_post_at")}
        result.append({"source": source.label, "kind": source.kind, **times, "stale": stale})
    return result


def _topics(db: Session, settings: Settings, today: date) -> list[Row]:
    topics = db.rows(_TOPICS, [today])
    latest = min(max(filter(None, (t["last_post_on"] for t in topics)), default=today), today)
    for topic in topics:
        last, first = topic["last_post_on"], topic.pop("first_day")
        topic["stale"] = None
        if topic["retired"] is None:  # until a build of this release has said
            topic["retired"] = bool(last) and latest - last >= DORMANT
        if last is None:  # all its posts are excluded, or dated in the future
            continue
        scored = topic["scored_through"] or (first or last) - timedelta(1)
        if (today - last).days > settings.stale_after_days and not topic["retired"]:
            topic["stale"] = f"has had no post since {last}"
        elif scored < min(last, today - UNSCORED):
            topic["stale"] = f"is not scored after {scored}"
    return topics


def _failures(db: Session) -> list[str]:
    return [
        f"The last {run['flow']} run did not complete: {run['message']}"
        for run in db.rows(sql.relation("status/failed_runs"))
    ]
