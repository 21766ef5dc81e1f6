"""Pair a file's posts with earlier ones: by their ids, and then by time and content."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ghvae.ingest.queries import query, temp_table, temp_view, view_posts
from ghvae.ingest.repeats.staged import Delivery
from ghvae.store.session import literal
from ghvae.store.transaction import Transaction

_ONE_DAY = timedelta(1)


class PostsFile(NamedTuple):
    """A file of posts that the home has, or is about to adopt."""

    path: Path
    first_day: date
    last_day: date


def stored_files(db: Transaction) -> list[PostsFile]:
    return [
        PostsFile(db.folder / part.name, part.first_day or date.min, part.last_day or date.max)
        for part in db.parts("posts")
    ]


def view_around(db: Transaction, name: str, files: Sequence[PostsFile], days: pl.Series) -> bool:
    """A view of the posts of these days and their neighbours. Return whether there may be any."""
    wanted = sorted({day + by * _ONE_DAY for day in days.unique() for by in (-1, 0, 1)})
    paths = [
        file.path
        for file in files
        if (at := bisect_left(wanted, file.first_day)) < len(wanted) and wanted[at] <= file.last_day
    ]
    view_posts(
        db, name, paths, f"day between '{wanted[0]}' and '{wanted[-1]}'" if paths else "true"
    )
    return bool(paths)


def find_matches(
    db: Transaction, file: Delivery, earlier: Sequence[PostsFile], nearby: pl.DataFrame
) -> None:
    """Fill `pairs` and `matches` from the view `incoming`, and the earlier posts of some days."""
    view_around(db, "earlier_posts", earlier, nearby["day"])
    temp_table(db, "nearby", "from days", days=nearby)
    temp_table(
        db, "own_imports", "select unnest($own_imports::varchar[]) as import_id", file.params
    )
    for name, value in (
        ("digest", file.digest),
        ("source", file.source),
        ("import", file.import_id),
    ):
        db.execute(f"set variable {name} = {literal(value)}")
    temp_view(db, "earlier", query("repeats/earlier"))
    temp_table(db, "pairs", query("repeats/by_id"), file.params)
    _pair_by_content(db, file)

    days = nearby["day"].sort()
    span = (days[0] - _ONE_DAY, days[-1] + _ONE_DAY) if len(days) else (date.max, date.max)
    temp_view(db, "earlier_versions", f"from {db.source('repeats', *span)}")
    temp_table(db, "matches", query("repeats/matches"), file.params)


def _pair_by_content(db: Transaction, file: Delivery) -> None:
    temp_table(db, "unpaired", query("repeats/unpaired"), {"with_keys": False})
    if not (comparisons := list(_comparisons(db, file))):
        return
    temp_table(db, "unpaired", query("repeats/unpaired"), {"with_keys": True})
    for comparison in comparisons:
        temp_table(db, "found", query("repeats/by_content"), file.params | comparison)
        db.execute("insert into pairs from found")
        paired = "select unnest([(true, new_place), (false, old_place)]) from found where is_sure"
        db.execute(f"delete from unpaired where (is_new, place) in ({paired})")
        if db.value("select count(distinct is_new) < 2 from unpaired"):
            return


def _comparisons(db: Transaction, file: Delivery) -> Iterator[dict[str, Any]]:
    """The ways in which two exports may have written the same posts, the plainest first."""
    (sides,) = db.rows(query("repeats/sides"))
    if not sides["has_both_sides"]:
        return
    plain = {"against": "all", "shift": 0, "rounded": False, "by_author": True}
    if sides["has_own"]:
        yield plain | {"against": "own"}
    for shift in () if file.keep_repeats else db.frame(query("repeats/shifts"))["shift"]:
        shifted = plain | {"shift": shift}
        yield shifted
        if sides["has_several_imports"]:
            yield shifted | {"against": "each"}
        if sides["may_be_rounded"]:
            yield shifted | {"rounded": True}
        if sides["has_authors"]:  # one tool may give the handle, and another the name
            yield shifted | {"by_author": False}
