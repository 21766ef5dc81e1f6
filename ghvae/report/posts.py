"""The posts behind a number."""

from datetime import date
from functools import lru_cache

import polars as pl

from ghvae import sql
from ghvae.detection.surge.counts import NEGATIVE_BELOW
from ghvae.report.facts import Row
from ghvae.sentiment.cleaning import clean
from ghvae.store.session import Session
from ghvae.themes.releases import version_rank
from ghvae.themes.spans import Span

PAGE = 50

_rank = lru_cache(maxsize=1_000)(version_rank)


def read_posts(
    db: Session,
    topic: str,
    since: date | None = None,
    until: date | None = None,
    *,
    theme: str | None = None,
    version: str | None = None,
    negative: bool = False,
    ids: list[str] | None = None,
    page: int = 1,
) -> tuple[int, list[Row]]:
    """How many posts there are of this kind, and one page of them, the latest first."""
    span = Span.asked(since, until)
    if version:  # so that the files of other days stay closed
        days = "select day from version_days where topic = ? and version = ?"
        span = Span.of(db.frame(f"{days} and {span.condition}", [topic, version])["day"])
    span.view(db, "posts", "post_themes")
    names = "select distinct unnest(map_keys(attributes)) from span_posts where topic = ?"
    params = {
        "topic": topic,
        "theme": theme,
        "ids": ids,
        "version": version,
        "keys": _version_keys(db.frame(names, [topic]).to_series().to_list()) if version else [],
        "below": NEGATIVE_BELOW if negative else None,
    }
    query = f"from ({sql.relation('report/posts')})"
    listed = f"{query} order by created_at desc, id limit {PAGE} offset {PAGE * (page - 1)}"
    return db.value(f"select count(*) {query}", params), shown_posts(db.frame(listed, params))


def shown_posts(posts: pl.DataFrame) -> list[Row]:
    """With their text as a reader saw it, and their version."""
    rows = posts.with_columns(text=clean(posts["text"])).to_dicts()
    for row in rows:
        pairs = row.pop("attributes", None) or {}
        if isinstance(pairs, list):
            pairs = {pair["key"]: pair["value"] for pair in pairs}
        row["version"] = next(filter(None, map(pairs.get, _version_keys(list(pairs)))), None)
    return rows


def _version_keys(names: list[str]) -> list[str]:
    ranked = sorted((rank, name) for name in names if (rank := _rank(name)) is not None)
    return [name for _, name in ranked]
