"""A person's corrections of themes. Each can be taken back, and lasts through rescoring."""

from typing import Any

import polars as pl

from ghvae.errors import InputError
from ghvae.names import unknown
from ghvae.run import Run
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction
from ghvae.themes.counts import count_days, merge_targets, summarise
from ghvae.themes.releases import count_versions, judge_releases
from ghvae.themes.settings import MAX_TITLE
from ghvae.themes.spans import Span

Row = dict[str, Any]


def rename_theme(run: Run, theme_id: str, title: str | None) -> Row:
    """Without a title, it gets back its own. Like the others, this returns its row of `themes`."""
    if title is not None:
        title = " ".join(title.split())
        if not 0 < len(title) <= MAX_TITLE or title != title.encode(errors="replace").decode():
            raise InputError(f"A title has 1 to {MAX_TITLE} characters of UTF-8.")
    with run.home.writing() as db:
        _correct(db, run, find_theme(db, theme_id), title=title)
        return find_theme(db, theme_id)


def mute_theme(run: Run, theme_id: str, muted: bool = True) -> Row:
    with run.home.writing() as db:
        _correct(db, run, find_theme(db, theme_id), muted=muted)
        return find_theme(db, theme_id)


def merge_themes(run: Run, theme_id: str, into: str) -> Row:
    """Count a theme's posts, past and future, in another."""
    with run.home.writing() as db:
        theme, _ = check_merge(db, theme_id, into)
        _correct(db, run, theme, merged_into=into)
        return find_theme(db, into)


def unmerge_theme(run: Run, theme_id: str) -> Row | None:
    """None is returned if it has no posts left."""
    with run.home.writing() as db:
        merged = db.frame("from theme_corrections where merged_into is not null")
        if theme_id not in merged["theme_id"]:
            raise InputError(
                f"No theme {theme_id!r} was merged into another. `themes.merged` lists all."
            )
        _correct(db, run, merged.filter(theme_id=theme_id).row(0, named=True), merged_into=None)
        return next(iter(db.rows("from themes where theme_id = ?", [theme_id])), None)


def check_merge(db: Session, theme_id: str, into: str) -> tuple[Row, Row]:
    theme, target = find_theme(db, theme_id), find_theme(db, into)
    if theme_id == into:
        raise InputError(f"A theme cannot be merged into itself, and both are {into}.")
    if theme["topic"] != target["topic"]:
        raise InputError(
            f"Only themes of one topic can be merged, and these are of {theme['topic']!r} and "
            f"{target['topic']!r}."
        )
    return theme, target


def find_theme(db: Session, theme_id: str) -> Row:
    themes = {row["theme_id"]: row for row in db.rows("from themes")}
    if theme_id in themes:
        return themes[theme_id]
    if target := dict(merge_targets(db).rows()).get(theme_id):
        raise InputError(
            f"The theme {theme_id} was merged into {target}. "
            f"`ghvae themes unmerge {theme_id}` takes that back."
        )
    raise unknown("theme", theme_id, themes)


def judge_again(db: Transaction, topics: pl.DataFrame) -> None:
    """Have the next scoring cover these topics' past, whose alarms may rest on their themes."""
    db.update("topics", {"scored_through": "null"}, "topic in (select topic from own)", own=topics)


def _correct(db: Transaction, run: Run, theme: Row, **changes: Any) -> None:
    key = {"theme_id": theme["theme_id"], "topic": theme["topic"]}
    stored = db.rows("from theme_corrections where theme_id = ?", [theme["theme_id"]])
    db.upsert("theme_corrections", [(stored[0] if stored else key) | changes])
    topics = pl.DataFrame({"topic": [theme["topic"]]})
    if "merged_into" in changes:
        count_days(db, run.settings, Span())
        count_versions(db, Span())
    summarise(db, topics)
    judge_releases(db, [theme["topic"]])
    if "title" not in changes:
        judge_again(db, topics)
