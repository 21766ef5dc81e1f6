"""What the report says, the most urgent first. Each part is read when a view first asks for it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property

import polars as pl

from ghvae.config import Settings
from ghvae.detection.surge.counts import LEAST_SCORED
from ghvae.ingest.files import Demo
from ghvae.report import queries, wording
from ghvae.report.card import Card
from ghvae.report.facts import Row, Scope, Span
from ghvae.report.series import series_json
from ghvae.report.themes import Themes
from ghvae.store.session import Session

# A topic's state in the report's period, the most urgent first.
STATES = {
    "open": "Needs attention",
    "recovering": "Recovering",
    "eventful": "Had an event",
    "quiet": "Quiet",
    "sparse": "Too few posts",
    "unread": "No sentiment",
    "warming_up": "Warming up",
    "silent": "No posts",
}
_HEADLINES = {
    "open": "needs attention",
    "recovering": "is recovering",
    "new_normal": "has a lasting change",
}
USUAL_DAYS = 28  # a small topic's week has too few posts to rank its complaints
WEEK = 7  # the period that ends on a chosen day
FRESH_DAYS = 2  # a period that ended longer ago is not called "the last 28 days"
CHART_DAYS = 731
MAX_POINTS = 90_000  # topics times days, in the charts of one page
MAX_HOURLY_TOPICS = 200
DAYS_AFTER = 14  # drawn after an event


@dataclass
class Topic:
    row: Row  # of `Content.spans`
    cards: list[Card] = field(default_factory=list)  # the newest first

    @property
    def name(self) -> str:
        return self.row["topic"]

    @property
    def span(self) -> Span:
        return Span(self.row["since"], self.row["last_day"])

    @cached_property
    def state(self) -> str:
        row, cards = self.row, [card for card in self.cards if card.row["in_period"]]
        if broken := {card.row["state"] for card in cards if card.is_broken}:
            return "open" if "open" in broken else "recovering"
        if any(not card.row["explained"] for card in cards):
            return "eventful"
        if not (row["is_current"] and row["posts"]):
            return "silent"
        if row["days_judged"]:
            return "quiet"
        if self.is_unread:
            return "unread"
        return "warming_up" if row["days_warming"] or not row["days_scored"] else "sparse"

    @property
    def is_unread(self) -> bool:
        return self.row["scored"] < LEAST_SCORED * self.row["posts"]

    @property
    def movement(self) -> float:
        """The change of mean over its sampling error, so that a tiny topic does not lead."""
        row = self.row
        if not (row["scored"] and row["scored_before"]):
            return 0
        error = (1 / row["scored"] + 1 / row["scored_before"]) ** 0.5
        return abs(row["mean"] - row["mean_before"]) / error


class Content:
    def __init__(self, db: Session, settings: Settings, scope: Scope, now: datetime) -> None:
        self.db, self.settings, self.scope, self.now = db, settings, scope, now
        self.demo = db.load(Demo)
        self._explained: set[str] = set()
        self._chosen = queries.chosen_topics(db, scope.topics)
        latest = pl.concat([self._chosen["last_day"], self._chosen["scored_through"]])
        self.period = _period(scope, max(latest.drop_nulls(), default=now.date()))

    @cached_property
    def spans(self) -> pl.DataFrame:
        """Each topic's days and totals. One that ended before the period gets its own last days."""
        first, last = self.period
        is_current = (pl.col("last_day") >= first).fill_null(True) | self.scope.has_period
        end = pl.when(is_current).then(last).otherwise("last_day")
        spans = self._chosen.with_row_index("number").select(
            *("topic", "number", "stars"),
            first_post_on="first_day",
            last_post_on="last_day",
            is_current=is_current,
            first_day=end - timedelta(2 * self.period.days - 1),
            since=end - timedelta(self.period.days - 1),
            last_day=end,
        )
        totals = queries.read_spans(self.db, "totals", spans)
        return spans.join(totals, on="topic", maintain_order="left")

    @cached_property
    def cards(self) -> list[Card]:
        """Those of the period first, the most severe leading. A chosen period has no others."""
        until = self.scope.until or queries.LAST_DAY
        events = queries.read_events(self.db, self._chosen, self.period.first, until)
        numbers = {name: number for number, name in enumerate(self._chosen["topic"])}
        return [
            Card.of(row, numbers[row["topic"]], ())
            for row in events.to_dicts()
            if row["in_period"] or not self.scope.has_period
        ]

    @cached_property
    def latest_cards(self) -> list[Card]:
        return sorted(self.cards, key=lambda card: card.span, reverse=True)

    @cached_property
    def recent(self) -> list[Card]:
        return [card for card in self.cards if card.row["in_period"]]

    def troubles(self, state: str | None) -> list[Card]:
        """The period's, by `Card.trouble`."""
        return [card for card in self.recent if card.trouble == state]

    @cached_property
    def topics(self) -> list[Topic]:
        topics = {row["topic"]: Topic(row) for row in self.spans.to_dicts()}
        for card in self.latest_cards:
            topics[card.row["topic"]].cards.append(card)
        order = list(STATES)
        return sorted(topics.values(), key=lambda t: (order.index(t.state), -t.movement))

    @cached_property
    def themes(self) -> Themes:
        return Themes(self.db, self.spans)

    @cached_property
    def stale_sources(self) -> list[Row]:
        if self.scope.topics or self.scope.until:  # a source's name may be that of another client
            return []
        return queries.stale_sources(self.db, self.settings, self.now)

    @property
    def judged_share(self) -> float:
        current = self.spans.filter("is_current")
        return float(current["days_judged"].sum()) / max(float(current["days_scored"].sum()), 1)

    @property
    def when(self) -> str:
        if self.scope.has_period:
            return wording.when(*self.period)
        if (self.now.date() - self.period.last).days > FRESH_DAYS:
            return f"in the {self.period.days} days to {wording.day(self.period.last)}"
        return f"in the last {self.period.days} days"

    @property
    def headline(self) -> str:
        if not self.topics:
            return "No posts yet"
        for state, words in _HEADLINES.items():
            if (cards := self.troubles(state)) and not self.scope.has_period:
                more = f" (and {len(cards) - 1:,} more)" * (len(cards) > 1)
                return f"{cards[0].row['topic']} {words}: {cards[0].title}{more}"
        subject = f"{self.topics[0].name}: " if len(self.topics) == 1 else ""
        return subject + self._verdict()

    def explain(self, cards: Iterable[Card]) -> None:
        """Give these cards their evidence, in one query."""
        wanted = {c.row["event_id"]: c for c in cards if c.row["event_id"] not in self._explained}
        self._explained |= wanted.keys()
        query = "from drift_evidence semi join wanted using (event_id) order by rank"
        ids = pl.DataFrame({"event_id": list(wanted)}, {"event_id": pl.String})
        found: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in self.db.frame(query, wanted=ids).to_dicts() if wanted else ():
            found[row["event_id"], row["kind"]].append(row)
        for (event_id, kind), rows in found.items():
            wanted[event_id].evidence[kind] = rows

    def series(self, topics: list[Topic], around: Span | None = None) -> str:
        """The charts' data: of the days `around` an event, or else of each topic's history."""
        room = min(MAX_POINTS // max(len(topics), 1), CHART_DAYS)
        rows = [(topic.name, *self._drawn(topic, around, room)) for topic in topics]
        schema = {"topic": pl.String, "first_day": pl.Date, "last_day": pl.Date}
        spans = pl.DataFrame(rows, pl.Schema(schema), orient="row")
        hours = queries.read_hours(self.db, spans.head(MAX_HOURLY_TOPICS), self.settings.timezone)
        return series_json(self.spans, queries.read_days(self.db, spans), hours)

    def _drawn(self, topic: Topic, around: Span | None, room: int) -> Span:
        context = timedelta(queries.CONTEXT_DAYS)
        if around:
            return Span(around.first - context, around.last + timedelta(DAYS_AFTER))
        if not self.scope.has_period:
            last = max(topic.span.last, self.now.date()) if topic.row["is_current"] else None
            return Span(Span.ending(topic.span.last, room).first, last or topic.span.last)
        firsts, lasts = zip(topic.span, *(card.span for card in topic.cards), strict=True)
        most = MAX_POINTS // len(self.topics)
        return Span(max(min(firsts) - context, Span.ending(max(lasts), most).first), max(lasts))

    def _verdict(self) -> str:
        states = {topic.state for topic in self.topics}
        events = sum(not card.row["explained"] for card in self.recent)
        if events and self.scope.has_period:
            return f"{wording.count(events, 'event')} {self.when}"
        if events:
            return f"Nothing is broken, after {wording.count(events, 'event')} {self.when}"
        if self.recent:
            return f"No unexplained event {self.when}"
        if "quiet" in states:
            return f"No event {self.when}"
        earlier = [card for card in self.cards if not card.row["explained"]]
        if earlier and len(self.topics) > 1:
            card = earlier[0]
            when = wording.when(*card.span)
            return f"The latest event, {when}, was in {card.row['topic']}: {card.title}"
        if "sparse" in states:
            return f"Too few posts to judge the mood {self.when}"
        if "unread" in states:
            return "The posts have no sentiment to judge"
        return "Still warming up" if "warming_up" in states else f"No posts {self.when}"


def _period(scope: Scope, latest: date) -> Span:
    last = scope.until or max(latest, scope.since or latest)
    queries.checked_span(last, last)
    usual = Span.ending(last, WEEK if scope.until else USUAL_DAYS)
    return queries.checked_span(scope.since or usual.first, last)
