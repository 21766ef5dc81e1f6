"""The report's views. The offline file holds many of them, and a live page one."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from markupsafe import Markup

from ghvae.detection.events.wording import STATES
from ghvae.report.card import Card
from ghvae.report.content import Content, Topic
from ghvae.report.facts import Row, Scope
from ghvae.report.page import page, render

MAX_TOPICS, MAX_EVENTS, MAX_THEMES = 1_000, 500, 300  # with a view in the offline file
FULL_TOPICS, BRIEF_THEMES = 50, 5  # the file's other topics have only so many complaints
LISTED = 6  # events in each section of the overview
LISTED_TOPICS = 12
TOPIC_THEMES = 15  # complaints in a topic's view, before "more"


class View(NamedTuple):
    name: str  # its address in the offline file, after the #
    title: str
    body: Markup
    is_printed: bool = False  # with the overview


@dataclass(frozen=True)
class OfflineLinks:
    """A link is None where the file has no such view."""

    names: Collection[str]
    live = False

    def to(self, view: str, key: str | None = None, **_: Any) -> str | None:
        name = view if key is None else f"{view}-{key}"
        return f"#{quote(name, safe='')}" if name in self.names else None


@dataclass(frozen=True)
class LiveLinks:
    """A link keeps the chosen period, unless it names its own."""

    scope: Scope
    here: str  # the address to which an action returns
    live = True

    def to(self, view: str, key: str | None = None, **params: Any) -> str:
        given = {"id": key, "since": self.scope.since, "until": self.scope.until} | params
        query = urlencode({name: value for name, value in given.items() if value is not None})
        return f"/{view.removeprefix('overview')}{'?' * bool(query)}{query}"


@dataclass(frozen=True)
class Views:
    content: Content
    links: OfflineLinks | LiveLinks

    def overview(self) -> View:
        content, themes = self.content, self.content.themes
        listed = [card for state in (*STATES, None) for card in content.troubles(state)[:LISTED]]
        content.explain(listed)
        named = themes.find(card.row["theme_id"] for card in listed)
        themes.read_days([*named, *themes.leading, *themes.rising])
        return self.view("overview", content.headline, most=LISTED, most_topics=LISTED_TOPICS)

    def events(self, cards: list[Card], **values: Any) -> View:
        return self.view("events", "Events", cards=cards, **values)

    def topics(self, topics: list[Topic], **values: Any) -> View:
        return self.view("topics", "Topics", topics=topics, **values)

    def event(self, card: Card) -> View:
        row, themes = card.row, self.content.themes
        self.content.explain([card])
        own = [theme for theme in themes.of(row["topic"]) if theme["theme_id"] == row["theme_id"]]
        themes.read_days(own)
        theme = next(iter(own), None)
        view = self.view("event", card.title, row["event_id"], card=card, theme=theme)
        return view._replace(is_printed=row["in_period"])

    def topic(self, topic: Topic, in_full: bool = True) -> View:
        themes = self.content.themes.of(topic.name)
        complaints = _complaints(themes)[: None if in_full else BRIEF_THEMES]
        self.content.themes.read_days(complaints if in_full else [])
        return self.view(
            "topic",
            topic.name,
            topic.name,
            topic=topic,
            complaints=complaints,
            in_full=in_full,
            themes=themes,
            releases=self.content.themes.releases(topic.name),
            first_drawn=min(topic.span.before.first, topic.span.last - timedelta(90)),
        )

    def theme(self, theme: Row, topic: Topic) -> View:
        cards = [card for card in topic.cards if card.row["theme_id"] == theme["theme_id"]]
        title = theme["title"] or "A theme"
        return self.view("theme", title, theme["theme_id"], theme=theme, topic=topic, cards=cards)

    def view(self, kind: str, title: str, key: str | None = None, **values: Any) -> View:
        shared = {"content": self.content, "links": self.links, "zone": self.content.now.tzinfo}
        body = render(f"views/{kind}.html", title=title, **shared, **values)
        return View(kind if key is None else f"{kind}-{key}", title, Markup(body))


def offline_report(content: Content, stamp: str = "") -> str:
    """`stamp` stands near the page's start, where the next run can find it."""
    topics = {topic.name: topic for topic in content.topics[:MAX_TOPICS]}
    cards = [card for card in content.cards if card.row["topic"] in topics][:MAX_EVENTS]
    themes = [t for t in _ranked_themes(content, cards) if t["topic"] in topics][:MAX_THEMES]
    names = {
        *("overview", "events", "topics"),
        *(f"topic-{name}" for name in topics),
        *(f"event-{card.row['event_id']}" for card in cards),
        *(f"theme-{theme['theme_id']}" for theme in themes),
    }
    views = Views(content, OfflineLinks(names))
    content.explain(cards)
    listed = [
        theme
        for name in list(topics)[:FULL_TOPICS]
        for theme in _complaints(content.themes.of(name))
    ]
    content.themes.read_days(listed + content.themes.find(card.row["theme_id"] for card in cards))
    content.themes.read_whole(themes)
    shown = [
        views.overview(),
        views.events(content.latest_cards),
        views.topics(content.topics),
        *map(views.event, cards),
        *(
            views.topic(topic, place < FULL_TOPICS)._replace(is_printed=place < LISTED_TOPICS)
            for place, topic in enumerate(topics.values())
        ),
        *(views.theme(theme, topics[theme["topic"]]) for theme in themes),
    ]
    series = content.series(list(topics.values()))
    is_whole = len(cards) == len(content.cards) and len(topics) == len(content.topics)
    values: dict[str, Any] = {
        "content": content,
        "links": views.links,
        "stamp": stamp,
        "is_whole": is_whole,
    }
    return page("report.html", series, views=shown, **values)


def _complaints(themes: list[Row]) -> list[Row]:
    return [t for t in themes if t["is_complaint"] and (t["posts"] or t["followed"])][:TOPIC_THEMES]


def _ranked_themes(content: Content, cards: list[Card]) -> list[Row]:
    """Those that the overview or an event names, and then the largest."""
    themes = content.themes
    named = themes.find(row["theme_id"] for row in (*themes.new_releases, *(c.row for c in cards)))
    ranked = (*themes.leading, *themes.rising, *named, *themes.all.head(MAX_THEMES).to_dicts())
    return list({theme["theme_id"]: theme for theme in ranked}.values())
