"""Themes and releases, as the views show them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

import polars as pl

from ghvae import sql
from ghvae.report.card import GROWN
from ghvae.report.facts import Row, Span
from ghvae.report.posts import shown_posts
from ghvae.report.queries import read_spans
from ghvae.store.session import Session
from ghvae.themes import spans as theme_spans
from ghvae.themes.releases import release_order

LEADING, LEADING_A_TOPIC = 10, 3  # complaints in the overview; a topic's where there are many
LEAST_RISING = 5  # posts
LATEST_POSTS = 12
VERSIONS = 8
RELEASES = 5  # in the overview, unless more are worse
MOST_BARS = 92


class Bar(NamedTuple):
    span: Span
    posts: int


class Themes:
    """`spans` is `Content.spans`. A theme is a row of sql/report/themes.sql."""

    def __init__(self, db: Session, spans: pl.DataFrame) -> None:
        self._db, self._spans = db, spans
        self._days: dict[str, dict[date, int]] = {}
        self.posts: dict[str, list[Row]] = defaultdict(list)
        self.versions: dict[str, list[Row]] = defaultdict(list)

    @cached_property
    def all(self) -> pl.DataFrame:
        return read_spans(self._db, "themes", self._spans)

    def of(self, topic: str) -> list[Row]:
        return self._by_topic.get(topic, [])

    def find(self, ids: Iterable[str | None]) -> list[Row]:
        return self.all.filter(pl.col("theme_id").is_in(list(filter(None, ids)))).to_dicts()

    @cached_property
    def leading(self) -> list[Row]:
        """The period's largest complaints, with room for several topics."""
        room = max(LEADING_A_TOPIC, LEADING // max(self._complaints["topic"].n_unique(), 1))
        place = pl.int_range(pl.len()).over("topic")
        return self._complaints.filter(place < room).head(LEADING).to_dicts()

    @cached_property
    def rising(self) -> list[Row]:
        """A trend is of the last two weeks, so the period's own figures must bear it out."""
        grew = pl.col("share") > GROWN * pl.col("share_before").fill_null(0)
        is_rising = pl.col("trend").is_in(["new", "growing"]) & (pl.col("posts") >= LEAST_RISING)
        return self._complaints.filter(is_rising, grew).head(LEADING).to_dicts()

    def releases(self, topic: str) -> list[Row]:
        """The newest first."""
        return sorted(self._releases_by_topic.get(topic, []), key=release_order, reverse=True)

    @cached_property
    def new_releases(self) -> list[Row]:
        """Those judged in the period, led by the worse ones of it and of the period before."""
        is_worse = pl.col("verdict") == "worse"
        since = pl.when(is_worse).then("first_day").otherwise("since")
        new = self._releases.filter(
            "is_current", pl.col("verdict") != "too_few", pl.col("first_seen") >= since
        )
        ranked = new.sort(is_worse, "first_seen", "topic", "version", descending=True)
        n_worse = len(new.filter(is_worse))
        return ranked.head(max(min(n_worse, LEADING), RELEASES)).to_dicts()

    def read_days(self, themes: list[Row]) -> None:
        if unread := [theme for theme in themes if theme["theme_id"] not in self._days]:
            self._days |= {theme["theme_id"]: {} for theme in unread}
            for theme_id, days, posts in self._read("theme_days", unread).rows():
                self._days[theme_id] = dict(zip(days, posts, strict=True))

    def read_whole(self, themes: list[Row]) -> None:
        """Read the days, latest posts and versions of these themes, in one query each."""
        if not themes:
            return
        self.read_days(themes)
        days = [day for t in themes for day in sorted(self._days[t["theme_id"]])[-LATEST_POSTS:]]
        theme_spans.Span.of(pl.Series(days, dtype=pl.Date)).view(self._db, "posts", "post_themes")
        for post in shown_posts(self._read("theme_posts", themes, most=LATEST_POSTS)):
            self.posts[post["theme_id"]].append(post)
        versions = self._read("theme_versions", themes).sort("posts", "version", descending=True)
        largest = versions.group_by("theme_id").head(VERSIONS).to_dicts()
        for row in sorted(largest, key=release_order, reverse=True):
            self.versions[row["theme_id"]].append(row)

    def bars(self, theme_id: str, first: date, last: date, most: int = MOST_BARS) -> list[Bar]:
        """Its posts by day or, if that takes too many bars, by whole weeks that end on `last`."""
        span = Span(first, last)
        width = 1 if span.days <= most else 7 * -(-span.days // (7 * most))
        sums = [0] * -(-span.days // width)
        for day, posts in self._days.get(theme_id, {}).items():
            if 0 <= (place := (last - day).days // width) < len(sums):
                sums[place] += posts
        ends = (last - timedelta(width * place) for place in range(len(sums)))
        return [Bar(Span.ending(end, width), n) for end, n in zip(ends, sums, strict=True)][::-1]

    @cached_property
    def _by_topic(self) -> dict[str, list[Row]]:
        return self.all.rows_by_key("topic", named=True, include_key=True)

    @cached_property
    def _releases_by_topic(self) -> dict[str, list[Row]]:
        return self._releases.rows_by_key("topic", named=True, include_key=True)

    @cached_property
    def _complaints(self) -> pl.DataFrame:
        current = self.all.join(
            self._spans.filter("is_current"), on="topic", how="semi", maintain_order="left"
        )
        return current.filter("is_complaint", pl.col("posts") > 0)

    @cached_property
    def _releases(self) -> pl.DataFrame:
        spans = self._spans.select("topic", "stars", "is_current", "first_day", "since", "last_day")
        query = "from releases join spans using (topic) where first_seen <= last_day"
        return self._db.frame(query, spans=spans)

    def _read(self, query: str, themes: list[Row], **params: int) -> pl.DataFrame:
        wanted = pl.from_dicts(themes, ["theme_id", "topic", "last_day"])
        return self._db.frame(sql.relation(f"report/{query}"), params or None, wanted=wanted)
