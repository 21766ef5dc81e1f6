"""How fresh a home is. It reads what was last committed, so it waits for no run."""

from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from ghvae.config import Settings
from ghvae.store.home import Home
from ghvae.store.session import Session

Row = dict[str, Any]

DORMANT = timedelta(28)  # a topic silent for this long, while others go on, has been retired
UNSCORED = timedelta(2)  # yesterday may still be waiting for its run
SHOWN_RUNS = 5

_CHAMPION = """
select model_version, trained_through, list_max(took_force_on) as in_force_from, verdict
from models where len(took_force_on) > 0 order by list_max(took_force_on) desc limit 1
"""
# Posts of the hourly polls are in `unbuilt` until the daily run.
_TOPICS = """
select topic, scorer, greatest(last_day, fresh.day) as last_post_on, scored_through, first_day
from topics left join (select topic, max(day) as day from unbuilt group by topic) as fresh
    using (topic)
order by topic
"""
_RUNS = "select flow, started_at, outcome, message, posts_stored, days_scored from runs"


def home_status(home: Home, settings: Settings) -> Row:
    home.require()
    now = datetime.now(UTC)
    with home.reading() as db:
        sources = _sources(db, settings, now)
        topics = _topics(db, settings, now.astimezone(ZoneInfo(settings.timezone)).date())
        status = {
            "posts": db.count("posts"),
            "champion": next(iter(db.rows(_CHAMPION)), None),
            "sources": sources,
            "topics": topics,
            "open_events": db.rows(
                "select event_id, topic, started_on, detected_on, kind, summary "
                "from drift_events where ended_on is null order by detected_on desc, topic"
            ),
            "runs": db.rows(f"{_RUNS} order by started_at desc limit {SHOWN_RUNS}"),
        }
        problems = [f"The source {s['source']} {s['stale']}." for s in sources if s["stale"]]
        problems += [f"The topic {t['topic']} {t['stale']}." for t in topics if t["stale"]]
        problems += _failures(db)
    for item in sources + topics:
        item["reason"], item["stale"] = item["stale"], bool(item["stale"])
    return {"home": str(home.path), "stale": bool(problems), "problems": problems, **status}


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
    topics = db.rows(_TOPICS)
    latest = min(max((topic["last_post_on"] for topic in topics), default=today), today)
    for topic in topics:
        last, first = topic["last_post_on"], topic.pop("first_day")
        scored = topic["scored_through"] or (first or last) - timedelta(1)
        topic["stale"] = None
        if (today - last).days > settings.stale_after_days and latest - last < DORMANT:
            topic["stale"] = f"has had no post since {last}"
        elif scored < min(last, today - UNSCORED):
            topic["stale"] = f"is not scored after {scored}"
    return topics


def _failures(db: Session) -> list[str]:
    """Runs that failed and that no later run has made up for, and alerts that cannot be sent."""
    failed = db.rows("""
        select flow, message from runs as run
        where outcome != 'completed' and flow in ('daily', 'ingest', 'retrain') and not exists (
            from runs as later
            where later.started_at > run.started_at and later.flow in (run.flow, 'daily')
        )
    """)
    problems = [f"The last {run['flow']} run did not complete: {run['message']}" for run in failed]
    unsent = db.rows("select last_error from alerts where status = 'pending' and attempts > 0")
    if unsent:
        problems.append(f"{len(unsent):,} alerts are waiting: {unsent[0]['last_error']}")
    return problems
