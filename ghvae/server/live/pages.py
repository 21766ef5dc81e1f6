"""The view that each address shows, with its charts' data."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from ghvae import sql
from ghvae.errors import InputError
from ghvae.exclusions.rules import as_toml
from ghvae.ingest.preview import preview_rules
from ghvae.report import posts, wording
from ghvae.report.card import Card
from ghvae.report.content import Content
from ghvae.report.facts import Row
from ghvae.report.queries import chosen_topics
from ghvae.report.views import View, Views
from ghvae.server.live.actions import exclusion_of
from ghvae.store.home import Home
from ghvae.themes.search import search

Query = Mapping[str, str]

MAX_PAGE = 1_000_000
SEARCHED_FIRST = 100_000  # posts, by whole days. A search reads every post, at a second for these.


class NotFoundError(InputError):
    """The address names what the home does not have."""


class Shown(NamedTuple):
    view: View
    series: str = "[]"


def overview(views: Views, query: Query) -> Shown:
    return Shown(views.overview())


def events(views: Views, query: Query) -> Shown:
    cards, paging = _found(views, "events", query, views.content.latest_cards, _event_words)
    return Shown(views.events(cards, **paging))


def topics(views: Views, query: Query) -> Shown:
    found, paging = _found(views, "topics", query, views.content.topics, lambda topic: topic.name)
    return Shown(views.topics(found, **paging))


def event(views: Views, query: Query) -> Shown:
    stored = _event(views, query.get("id", ""))
    views = _of_topic(views, stored["topic"], since=None, until=None)
    card = next(card for card in views.content.cards if card.row["event_id"] == stored["event_id"])
    return Shown(views.event(card), views.content.series(views.content.topics, card.span))


def topic(views: Views, query: Query) -> Shown:
    views = _of_topic(views, query.get("id", ""))
    own = views.content.topics
    return Shown(views.topic(own[0]), views.content.series(own))


def theme(views: Views, query: Query) -> Shown:
    stored = _theme(views, query.get("id", ""))
    views = _of_topic(views, stored["topic"])
    if not (found := views.content.themes.find([stored["theme_id"]])):
        raise NotFoundError(f"This theme began on {stored['first_seen']}, after the chosen period.")
    views.content.themes.read_whole(found)
    return Shown(views.theme(found[0], views.content.topics[0]))


def posts_behind(views: Views, query: Query) -> Shown:
    db, scope, name = views.content.db, views.content.scope, query.get("topic", "")
    stars = chosen_topics(db, (name,)).filter("stars")["topic"].to_list()
    own = _theme(views, query["theme"]) if "theme" in query else None
    about = _event(views, query["event"]) if "event" in query else None
    span = (about["started_on"], about["latest_day"]) if about else (scope.since, scope.until)
    version, negative = query.get("version"), "negative" in query
    total, rows = posts.read_posts(
        db,
        name,
        *span,
        ids=about["post_ids"] or [] if about else None,
        theme=own["theme_id"] if own else None,
        version=version,
        negative=negative,
        page=_page(query),
    )
    title = wording.count(total, "negative post" if negative else "post")
    values: dict[str, Any] = {"topic": name, "theme": own, "event": about, "version": version}
    values |= {"posts": rows, "stars": stars}
    return Shown(views.view("posts", title, **values, **_paging(views, "posts", query, total)))


def found_posts(views: Views, query: Query) -> Shown:
    content, text, name = views.content, query.get("q", "").strip(), query.get("topic")
    known, rows, scope = chosen_topics(content.db), [], content.scope
    params = {"topic": name, "since": scope.since, "until": scope.until, "most": SEARCHED_FIRST}
    (reach,) = content.db.rows(sql.relation("report/search_reach"), params)
    if "all" in query:
        reach["since"] = None
    if text:
        period = reach["since"] or scope.since, scope.until
        found = search(content.db, content.settings, text, name, *period, limit=posts.PAGE)
        day = pl.col("created_at").dt.convert_time_zone(content.settings.timezone).dt.date()
        rows = posts.shown_posts(found.with_columns(day=day))
    names, stars = known["topic"].to_list(), known.filter("stars")["topic"].to_list()
    values: dict[str, Any] = {
        "q": text,
        "topic": name,
        "posts": rows,
        "names": names,
        "stars": stars,
    }
    return Shown(views.view("search", "Search", reach=reach, **values))


def rules(views: Views, query: Query) -> Shown:
    content = views.content
    values: dict[str, Any] = {"preview": None}
    if "rule" in query or "name" in query:
        home = Home(content.db.folder.parent)
        rule = exclusion_of(home.path, query)
        lines = preview_rules(home, [*content.settings.exclude, rule])
        values = {"preview": lines, "rule": as_toml(rule)}
    values["exclusions"] = [(rule.name, as_toml(rule)) for rule in content.settings.exclude]
    names = chosen_topics(content.db)["topic"].to_list()
    return Shown(views.view("rules", "Rules", given=query, names=names, **values))


PAGES: dict[str, Callable[[Views, Query], Shown]] = {
    **{f"/{show.__name__}": show for show in (events, topics, event, topic, theme, rules)},
    "/": overview,
    "/posts": posts_behind,
    "/search": found_posts,
}


def _of_topic(views: Views, name: str, **period: date | None) -> Views:
    content = views.content
    scope = replace(content.scope, topics=(name,), **period)
    return replace(views, content=Content(content.db, content.settings, scope, content.now))


def _event(views: Views, event_id: str) -> Row:
    if not (rows := views.content.db.rows("from drift_events where event_id = ?", [event_id])):
        raise NotFoundError(
            f"There is no event {event_id}. It may have been withdrawn, by late posts or a change."
        )
    return rows[0]


def _theme(views: Views, theme_id: str) -> Row:
    """A merged theme's address leads to the theme that counts its posts."""
    query = "from themes where theme_id = $id or list_contains(merged, $id)"
    if not (rows := views.content.db.rows(query, {"id": theme_id})):
        raise NotFoundError(f"There is no theme {theme_id}.")
    return rows[0]


def _event_words(card: Card) -> str:
    told = (card.row[name] for name in ("topic", "summary", "note", "known_note", "event_id"))
    return wording.dated(" ".join(filter(None, [*told, card.state, card.mark])))


def _found(
    views: Views, view: str, query: Query, items: list[Any], words_of: Callable[[Any], str]
) -> tuple[list[Any], dict[str, Any]]:
    """One page of the items that have all the query's words."""
    if words := query.get("q", "").lower().split():
        items = [item for item in items if all(word in words_of(item).lower() for word in words)]
    start = posts.PAGE * (_page(query) - 1)
    paging = _paging(views, view, query, len(items))
    return items[start : start + posts.PAGE], paging | {"q": query.get("q", "")}


def _paging(views: Views, view: str, query: Query, total: int) -> dict[str, Any]:
    page = _page(query)
    kept = {key: query.get(key) for key in ("q", "topic", "theme", "event", "version", "negative")}
    return {
        "total": total,
        "previous": page > 1 and views.links.to(view, **kept, page=page - 1),
        "next": page * posts.PAGE < total and views.links.to(view, **kept, page=page + 1),
    }


def _page(query: Query) -> int:
    given = query.get("page", "1")
    if not (given.isdecimal() and len(given) < 10 and 0 < int(given) <= MAX_PAGE):
        raise InputError(f"A page is a number from 1 to {MAX_PAGE:,}.")
    return int(given)
