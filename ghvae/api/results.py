"""Scores, events and evidence in a notebook."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import date, datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from ghvae.config import Settings, load_settings
from ghvae.errors import InputError
from ghvae.report.card import Card
from ghvae.report.explain import explain_days
from ghvae.report.explanation import Explanation
from ghvae.report.facts import Span
from ghvae.report.queries import (
    FIRST_DAY,
    LAST_DAY,
    checked_span,
    chosen_topics,
    read_days,
    read_events,
)
from ghvae.report.wording import count, dated, span
from ghvae.store.catalog import TABLES
from ghvae.store.home import Home
from ghvae.store.session import Session
from ghvae.themes.listing import Kind, list_releases, list_themes
from ghvae.themes.search import search

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Day = date | str

EVENTS_SHOWN = 10
_USAGE = (
    "See .scores, .events, .evidence, .themes(topic), .releases(topic), .search(query), "
    ".explain(topic, day) and .plot(topic)."
)


def open_home(home: str | PathLike[str]) -> "Results":
    """The results in a home. It takes no lock and writes nothing, so a run may be going on.

    >>> results = ghvae.open("ghvae-home")  # doctest: +SKIP
    >>> results.events.sort("severity")  # doctest: +SKIP
    """
    folder = Home(Path(home))
    folder.require()
    return Results(folder.reading, load_settings(folder.path))


class Results:
    """What `ghvae.monitor` and `ghvae.open` return. Each frame is read when it is first used."""

    def __init__(
        self, reading: Callable[[], AbstractContextManager[Session]], settings: Settings
    ) -> None:
        self._reading, self._settings = reading, settings

    @cached_property
    def scores(self) -> pl.DataFrame:
        """The table drift_scores."""
        return self._table("drift_scores", "topic, day")

    @cached_property
    def events(self) -> pl.DataFrame:
        """The table drift_events."""
        return self._table("drift_events", "topic, started_on, event_id")

    @cached_property
    def evidence(self) -> pl.DataFrame:
        """The table drift_evidence."""
        return self._table("drift_evidence", "topic, event_id, kind, rank")

    def themes(
        self,
        topic: str,
        since: Day | None = None,
        until: Day | None = None,
        kind: Kind = "complaints",
    ) -> pl.DataFrame:
        """What people complain of, largest first. `kind` may also be "praise" or "all"."""
        with self._reading() as db:
            return list_themes(db, topic, *_bounds(since, until), kind)

    def releases(self, topic: str) -> pl.DataFrame:
        """The topic's rows of the table releases, newest version first."""
        with self._reading() as db:
            return list_releases(db, topic)

    def search(
        self,
        query: str,
        topic: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        limit: int = 20,
    ) -> pl.DataFrame:
        """Posts by meaning and by words, best first."""
        with self._reading() as db:
            return search(db, self._settings, query, topic, *_bounds(since, until), limit)

    def explain(
        self, topic: str, day: Day, to: Day | None = None, against: tuple[Day, Day] | None = None
    ) -> Explanation:
        """The evidence for any day, or the days from `day` `to` another, alarmed or not.

        `against` is the first and last day to compare with, in place of the usual days before.
        """
        if against is not None and (not isinstance(against, tuple | list) or len(against) != 2):
            raise InputError("`against` takes a first and a last day, as in (first, last).")
        days, other = _span(day, to or day), _span(*against) if against else None
        with self._reading() as db:
            return explain_days(db, self._settings, topic, days, other)

    def plot(self, topic: str) -> "Figure":
        """A Plotly figure of the topic's daily mean, its expected band, its posts and events."""
        from ghvae.report.figure import topic_figure

        with self._reading() as db:
            chosen = chosen_topics(db, (topic,))
            days = read_days(db, chosen.with_columns(first_day=FIRST_DAY, last_day=LAST_DAY))
            return topic_figure(topic, days, read_events(db, chosen, FIRST_DAY, LAST_DAY))

    def __repr__(self) -> str:
        lines = [f"{e['topic']}: {dated(e['summary'])}" for e in self._most_severe().to_dicts()]
        return "\n".join([self._title(), *lines, _USAGE])

    def _repr_html_(self) -> str:
        from ghvae.report.page import fragment

        cards = [
            Card.of(event, 0, self.evidence.filter(event_id=event["event_id"]).to_dicts())
            for event in self._most_severe().to_dicts()
        ]
        return fragment("results_cell.html", title=self._title(), cards=cards, usage=_USAGE)

    def _table(self, name: str, order: str) -> pl.DataFrame:
        with self._reading() as db:
            return db.frame(f"from {name} order by {order}").cast(TABLES[name].polars())

    def _most_severe(self) -> pl.DataFrame:
        ranked = self.events.sort("severity", descending=True, nulls_last=True, maintain_order=True)
        return ranked.head(EVENTS_SHOWN)

    def _title(self) -> str:
        with self._reading() as db:
            topics = chosen_topics(db).drop_nulls(["first_day", "last_day"])
        title = f"{count(len(self.events), 'event')} in {count(len(topics), 'topic')}"
        if topics.is_empty():
            return title
        return f"{title}, {span(min(topics['first_day']), max(topics['last_day']))}"


def _span(first: Day, last: Day) -> Span:
    return checked_span(_date(first), _date(last))


def _bounds(since: Day | None, until: Day | None) -> tuple[date | None, date | None]:
    return (_date(since) if since else None), (_date(until) if until else None)


def _date(day: Day) -> date:
    if isinstance(day, date):
        return day.date() if isinstance(day, datetime) else day
    try:
        return date.fromisoformat(str(day))
    except ValueError:
        raise InputError(f"{day!r} is not a day. Give a date, or text like '2025-03-29'.") from None
