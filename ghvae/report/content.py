"""What the report says, and in which order: the most urgent first."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

import polars as pl

Row = dict[str, Any]

RECENT_DAYS = 7  # an event that lasted into these last days of the data needs attention
_URGENCY = ("drift", "warning", "stable", "sparse", "warming_up")


@dataclass(frozen=True)
class Facts:
    """What is read from a home. Each table holds only the rows that the page has room for."""

    topics: list[Row]  # topic, last_day
    scores: pl.DataFrame  # of drift_scores
    events: list[Row]  # of drift_events
    evidence: list[Row]  # of drift_evidence, by rank
    stale_sources: list[Row]
    all_topics: int
    all_events: int
    through: date | None  # the last scored day
    written_at: datetime
    simulated: bool
    mixed: bool  # real posts were added to the simulated ones
    false_alarm_rate: float
    min_posts: int


@dataclass
class Topic:
    number: int  # its place in the page's chart data
    name: str
    last_post_on: date | None
    latest: Row | None  # its last row of drift_scores
    days_judged: int
    days_warming: int
    events: list["Event"] = field(default_factory=list)  # the newest first

    @property
    def status(self) -> str:
        return self.latest["status"] if self.latest else "warming_up"


@dataclass(frozen=True)
class Event:
    row: Row
    topic: Topic = field(repr=False, compare=False)
    last_day: date
    recent: bool
    evidence: dict[str, list[Row]]  # by kind

    @property
    def days(self) -> int:
        return (self.last_day - self.row["started_on"]).days + 1

    def overall(self, item: str) -> Row | None:
        return next((row for row in self.evidence["overall"] if row["item"] == item), None)


@dataclass(frozen=True)
class Content:
    topics: list[Topic]
    attention: list[Event]
    strongest: list[Event]  # of the earlier events
    judged: int  # of the recent days of all topics
    unjudged: int


def arrange(facts: Facts) -> Content:
    topics = _topics(facts)
    evidence: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for item in facts.evidence:
        evidence[item["event_id"]][item["kind"]].append(item)
    through = facts.through or facts.written_at.date()
    recent_from = through - timedelta(days=RECENT_DAYS - 1)
    events = []
    for row in sorted(facts.events, key=lambda row: row["started_on"], reverse=True):
        topic = topics[row["topic"]]
        # An event stays open when its topic's posts stop, but that does not keep it recent.
        last_day = row["ended_on"] or min(through, topic.last_post_on or through)
        events.append(
            Event(row, topic, last_day, last_day >= recent_from, evidence[row["event_id"]])
        )
        topic.events.append(events[-1])
    events.sort(key=lambda event: (event.row["p_value"], -abs(event.row["size"])))
    attention = [event for event in events if event.recent]
    p_values = facts.scores.filter(pl.col("day") >= recent_from)["p_value"]
    return Content(
        topics=sorted(topics.values(), key=_urgency),
        attention=attention,
        strongest=[event for event in events if not event.recent][:3],
        judged=p_values.count(),
        unjudged=p_values.null_count(),
    )


def _topics(facts: Facts) -> dict[str, Topic]:
    summaries = facts.scores.group_by("topic").agg(
        pl.col("day", "status", "n_posts", "mean_sentiment", "volume_ratio").sort_by("day").last(),
        judged=pl.col("p_value").count(),
        warming=(pl.col("status") == "warming_up").sum(),
    )
    latest = {row["topic"]: row for row in summaries.to_dicts()}
    topics = {}
    for number, row in enumerate(facts.topics):
        last = latest.get(row["topic"])
        days = (last["judged"], last["warming"]) if last else (0, 0)
        topics[row["topic"]] = Topic(number, row["topic"], row["last_day"], last, *days)
    return topics


def _urgency(topic: Topic) -> tuple[float, int, int, str]:
    newest = topic.events[0].last_day.toordinal() if topic.events else 0
    p_value = min((event.row["p_value"] for event in topic.events if event.recent), default=1.0)
    return p_value, _URGENCY.index(topic.status), -newest, topic.name.casefold()
