"""What the report says, and in which order: the most urgent first."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from ghvae.detection.surge.counts import LEAST_SCORED
from ghvae.report import wording
from ghvae.report.card import Card
from ghvae.report.facts import Facts, Row

# A topic's state in the report's period, the most urgent first.
STATES = {
    "eventful": "Needs attention",
    "explained": "Event explained",
    "quiet": "Quiet",
    "sparse": "Too few posts",
    "unread": "No sentiment",
    "warming_up": "Warming up",
    "silent": "No posts",
}
CHANGES_LISTED, EARLIER_LISTED, UNDER_WAY_LISTED = 8, 3, 3
FRESH_DAYS = 2  # a period that ended longer ago is not called "the last 7 days"


@dataclass
class Topic:
    number: int  # its place in the page's chart data
    name: str
    last_post_on: date | None
    is_new: bool  # none of its days has ended
    eventful: bool
    during: Row | None  # its totals in the period
    before: Row | None
    latest: Row | None  # its last row of the days
    cards: list[Card] = field(default_factory=list)  # the newest first

    @property
    def state(self) -> str:
        if self.eventful:
            return "eventful"
        if any(card.row["in_period"] for card in self.cards):
            return "explained"
        if not self.during:
            return "warming_up" if self.is_new else "silent"
        if not self.during["posts"]:
            return "silent"
        if self.during["days_judged"]:
            return "quiet"
        if self.is_unread:
            return "unread"
        return "warming_up" if self.during["days_warming"] else "sparse"

    @property
    def is_unread(self) -> bool:
        return bool(self.during and self.during["scored"] < LEAST_SCORED * self.during["posts"])

    @property
    def today(self) -> Row | None:
        """The day that is still open."""
        return self.latest if self.latest and self.latest["status"] == "open" else None

    @property
    def change(self) -> float | None:
        """Of the mean, between the two figures as they are shown."""
        if not (self.before and self.during and self.before["scored"] and self.during["scored"]):
            return None
        return round(self.during["sentiment"], 2) - round(self.before["sentiment"], 2)


@dataclass(frozen=True)
class Content:
    headline: str
    topics: list[Topic]
    under_way: list[Card]  # the events that have not ended, and that nobody has explained
    changes: list[Topic]  # those that moved the most
    events: list[Card]  # of the period
    earlier: list[Card]  # the most severe of those before it
    warned: list[Topic]  # unusual on the period's last day, short of an alarm
    judged_share: float  # of the period's days, in all topics
    chance_days: float  # of drift, that so many judged days bring by themselves

    def in_state(self, *states: str) -> list[Topic]:
        return [topic for topic in self.topics if topic.state in states]


def arrange(facts: Facts) -> Content:
    topics = _topics(facts)
    evidence = defaultdict(list)
    for item in facts.evidence:
        evidence[item["event_id"]].append(item)
    cards = [
        Card.of(row, topics[row["topic"]].number, evidence[row["event_id"]]) for row in facts.events
    ]
    for card in sorted(cards, key=lambda card: card.span, reverse=True):
        topics[card.row["topic"]].cards.append(card)
    earlier = [card for card in cards if not (card.row["in_period"] or card.row["explained"])]
    earlier.sort(key=lambda card: (-(card.row["severity"] or 0), card.row["p_value"] or 1))

    ranked = sorted(topics.values(), key=lambda t: (list(STATES).index(t.state), t.number))
    totals = [topic.during for topic in ranked if topic.during]
    judged = sum(total["days_judged"] for total in totals)
    warned = set(facts.days.filter(day=facts.period.last, status="warning")["topic"])
    under_way = [
        card
        for card in cards
        if card.row["in_period"] and not (card.row["ended_on"] or card.row["explained"])
    ]
    return Content(
        headline=_headline(facts, ranked, under_way, earlier),
        topics=ranked,
        under_way=under_way[:UNDER_WAY_LISTED],
        changes=sorted((t for t in ranked if t.during and t.before), key=_moved)[:CHANGES_LISTED],
        events=[card for card in cards if card.row["in_period"]],
        earlier=earlier[:EARLIER_LISTED],
        warned=[topic for topic in ranked if topic.name in warned and topic.state == "quiet"],
        judged_share=judged / max(sum(total["days"] for total in totals), 1),
        chance_days=judged * facts.false_alarm_rate,
    )


def _topics(facts: Facts) -> dict[str, Topic]:
    totals = {(row["topic"], row["during"]): row for row in facts.totals}
    last_days = facts.days.filter(pl.col("topic").is_last_distinct())
    latest = {row["topic"]: row for row in last_days.to_dicts()}
    return {
        row["topic"]: Topic(
            number,
            name=row["topic"],
            last_post_on=row["last_day"],
            is_new=row["scored_through"] is None,
            eventful=row["topic"] in facts.eventful,
            during=totals.get((row["topic"], True)),
            before=totals.get((row["topic"], False)),
            latest=latest.get(row["topic"]),
        )
        for number, row in enumerate(facts.topics)
    }


def _moved(topic: Topic) -> tuple[bool, float]:
    """The change of mean over its sampling error, so that a tiny topic does not lead."""
    if not (topic.change and topic.before and topic.during):
        return not topic.eventful, 0
    error = (1 / topic.during["scored"] + 1 / topic.before["scored"]) ** 0.5
    return not topic.eventful, -abs(topic.change) / error


def _headline(facts: Facts, topics: list[Topic], under_way: list[Card], earlier: list[Card]) -> str:
    period, states = facts.period, {topic.state for topic in topics}
    if facts.period_is_chosen:
        when = wording.when(*period)
    elif (facts.written_at.date() - period.last).days > FRESH_DAYS:
        when = f"in the {period.days} days to {wording.day(period.last)}"
    else:
        when = f"in the last {period.days} days"
    if not topics:
        return "No posts yet"
    if under_way and not facts.period_is_chosen:
        more = f", and {len(under_way) - 1:,} more under way" * (len(under_way) > 1)
        return _named(under_way[0]) + more
    if facts.eventful and facts.all_topics == 1:
        events = sum(row["in_period"] and not row["explained"] for row in facts.events)
        return f"{topics[0].name} had {wording.count(events, 'event')} {when}"
    if facts.eventful:
        among = wording.count(facts.all_topics, "topic")
        return f"{len(facts.eventful):,} of {among} had an event {when}"
    subject = f"{topics[0].name}: " if facts.all_topics == 1 else ""
    if "explained" in states:
        verdict = f"No unexplained event {when}"
    elif "quiet" in states:
        verdict = f"No event {when}"
    elif earlier and facts.all_topics > 1 and not facts.period_is_chosen:
        latest = max(earlier, key=lambda card: card.span.last)
        verdict = f"The latest event, {wording.when(*latest.span)}, was in {_named(latest)}"
    elif "sparse" in states:
        verdict = f"Too few posts to judge the mood {when}"
    elif "unread" in states:
        verdict = "The posts have no sentiment to judge"
    else:
        verdict = "Still warming up" if "warming_up" in states else f"No posts {when}"
    return subject + verdict


def _named(card: Card) -> str:
    return f"{card.row['topic']}: {card.row['title'] or 'an event'}"
