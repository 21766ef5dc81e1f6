"""The answer about some days of one topic, as text, as data and as HTML."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, tzinfo
from typing import Any

import polars as pl

from ghvae.detection.events.wording import STATES
from ghvae.detection.tables import EVENTS
from ghvae.report import reasons, wording
from ghvae.report.card import Card
from ghvae.report.facts import Row, Span
from ghvae.report.wording import count, percent

DAYS_TOLD = 3  # of a period's alarms
QUOTED_LENGTH = 280
_DAY_COLUMNS = (
    *("day", "status", "alarmed_at", "n_posts", "expected_posts", "n_negative"),
    *("expected_negative", "surge_p_value", "alarm_negative", "mean_sentiment"),
    *("expected_sentiment", "p_value", "visible_change"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `ghvae explain` prints. `evidence`, `events` and `days` are Polars frames."""

    topic: str
    first_day: date
    last_day: date
    against: list[date]  # the days that these were compared with
    evidence: pl.DataFrame  # as drift_evidence, less the event and topic
    events: pl.DataFrame  # the rows of drift_events that overlap these days
    _counts: Row  # the columns of drift_events that count posts
    _history: pl.DataFrame  # of sql/report/days.sql, with the days around these
    _hours: pl.DataFrame
    _excluded: dict[str, int]  # posts, by rule
    _thresholds: reasons.Thresholds
    _zone: tzinfo
    _stars: bool

    @property
    def days(self) -> pl.DataFrame:
        """Each day's figures, and in `mood` and `surge` the reason for each verdict."""
        days = self._own_days()
        told = [self._reasons(day) for day in days.to_dicts()]
        return days.select(_DAY_COLUMNS).hstack(pl.DataFrame(told))

    @property
    def alarmed(self) -> bool:
        return any(map(reasons.is_alarm, self._own_days().to_dicts()))

    @property
    def summary(self) -> str:
        posts, overall = count(self._counts["posts_during"], "post"), self._overall()
        if not overall:
            return f"{posts}." + " No other days to compare them with." * (not self.against)
        changes = []
        if means := overall.get("mean sentiment"):
            before, during = (wording.mood(mean, self._stars) for mean in means)
            changes.append(f"mean {'rating' if self._stars else 'sentiment'} {before} → {during}")
        if rates := overall.get("posts a day"):
            changes.append(f"posts a day {' → '.join(map(wording.amount, rates))}")
        days = (
            f"{count(len(self.against), 'day')}, {wording.span(self.against[0], self.against[-1])}"
        )
        return f"{posts}. Against {days}: {'; '.join(changes)}."

    @property
    def why(self) -> list[str]:
        """Why there was an alarm or none, and what would have raised one."""
        return list(self._why())

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("topic", "first_day", "last_day", "against")},
            **{name: getattr(self, name) for name in ("summary", "alarmed", "why")},
            **{name: getattr(self, name).to_dicts() for name in ("events", "days", "evidence")},
        }

    def to_html(self) -> str:
        """A whole page with charts, which works offline."""
        from ghvae.report.page import page
        from ghvae.report.series import series_json

        topic = pl.DataFrame({"topic": [self.topic], "number": [0], "stars": [self._stars]})
        series = series_json(topic, self._history, self._hours)
        return page("explanation.html", series, **self._page_values())

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        from ghvae.report.page import fragment

        return fragment("explanation_cell.html", **self._page_values())

    def lines(self) -> Iterator[str]:
        """The text form. A line break in a post does not break its line."""
        yield from (self._title(), self.summary, "", *self.why)
        card = self._card()
        evidence = card.evidence
        sections = {
            "In the posts' words": [row["item"] for row in evidence["title"]],
            "Where the change is": [
                f"{row['item']}: {wording.slice_change(row, self._stars)}"
                for row in evidence["slice"]
            ],
            "Themes": [line for row in card.risen_themes for line in _theme(row, self._stars)],
            "Terms": [", ".join(map(_shares, evidence["term"]))] if evidence["term"] else [],
            "Posts that carry the change": [
                _post(row, row["item"], self._stars) for row in evidence["post"]
            ],
            "Posts with the most reach": [
                _post(row, row["item"], self._stars) for row in evidence["reach"]
            ],
            "Is it a campaign?": [row["item"] for row in evidence["verdict"]],
            "If this is spam, a rule would leave it out": [
                line for row in evidence["rule"] for line in row["item"].split("\n")
            ],
        }
        for title, lines in sections.items():
            if lines:
                yield from ("", title, *(f"  {line}" for line in lines))

    def _title(self) -> str:
        return f"{self.topic}, {wording.span(self.first_day, self.last_day)}"

    def _own_days(self) -> pl.DataFrame:
        return self._history.filter(pl.col("day").is_between(self.first_day, self.last_day))

    def _overall(self) -> dict[str, tuple[float, float]]:
        rows = self.evidence.filter(kind="overall").select("item", "before", "during").rows()
        return {item: (before, during) for item, before, during in rows}

    def _reasons(self, day: Row) -> dict[str, str]:
        return {
            "mood": reasons.mood_reason(day, self._thresholds, self._stars),
            "surge": reasons.surge_reason(day, self._thresholds, self._zone),
        }

    def _why(self) -> Iterator[str]:
        days = self._own_days().to_dicts()
        days.sort(key=lambda day: reasons.distance_from_alarm(day, self._thresholds))
        alarms = [day for day in days if reasons.is_alarm(day)]
        is_period = self.first_day < self.last_day
        for event in self.events.to_dicts():
            yield _event(event)
        if alarms:
            among = count(Span(self.first_day, self.last_day).days, "day")
            yield f"{len(alarms)} of {among} had an alarm." if is_period else "There was an alarm."
        elif any(day["in_event"] for day in days):
            days.sort(key=lambda day: not day["in_event"])
        else:
            nearest = f" The nearest to one was {wording.day(days[0]['day'])}." * is_period
            yield f"There was no alarm.{nearest}"
        for day in sorted(alarms[:DAYS_TOLD] or days[:1], key=lambda day: day["day"]):
            on = f" on {wording.day(day['day'])}" * is_period
            told = self._reasons(day)
            yield from (f"Mood{on}: {told['mood']}", f"Counts{on}: {told['surge']}")
        for note in sorted({day["known_note"] or "" for day in days if day["known"]}):
            yield f"Known day{f' ({note})' * bool(note)}: it is scored, and sends no alert."
        for rule, posts in self._excluded.items():
            yield f"The rule {rule!r} left out {count(posts, 'post')}."

    def _card(self) -> Card:
        row = dict.fromkeys(EVENTS.names) | self._counts
        row |= {
            "topic": self.topic,
            "started_on": self.first_day,
            "last_day": self.last_day,
            "stars": self._stars,
            "direction": "busy",
            "signals": ["volume"],  # so that the hours are drawn, where there are any
        }
        return Card.of(row, 0, self.evidence.to_dicts())

    def _page_values(self) -> dict[str, Any]:
        return {"title": self._title(), "answer": self, "card": self._card(), "zone": self._zone}


def _event(event: Row) -> str:
    found = " ".join(filter(None, [event["mark"], event["note"] and f"({event['note']})"]))
    marked = f" Marked {found}." * bool(found)
    state = STATES[event["state"]].lower() + ", an incident under way" * (not event["ended_on"])
    return f"Event {event['event_id']} ({state}): {wording.dated(event['summary'])}{marked}"


def _shares(row: Row) -> str:
    return f"{row['item']} ({percent(row['before'])} → {percent(row['during'])})"


def _theme(row: Row, stars: bool) -> list[str]:
    mood = f", mean {wording.mood(row['sentiment'], stars)}" * (row["sentiment"] is not None)
    return [
        f"{_shares(row)}: {count(row['item_posts'], 'post')}{mood}, theme {row['theme_id']}",
        f"    {_post(row | {'sentiment': None}, row['example'], stars)}",
    ]


def _post(row: Row, text: str, stars: bool) -> str:
    text = " ".join(text.split())
    parts = (
        None if row["sentiment"] is None else f"{wording.rating(row['sentiment'], stars):>5}",
        f"“{text if len(text) <= QUOTED_LENGTH else text[: QUOTED_LENGTH - 1] + '…'}”",
        row["post_reach"] and f"(reach {row['post_reach']:,})",
        wording.link(row["post_url"]),
    )
    return " ".join(filter(None, parts))
