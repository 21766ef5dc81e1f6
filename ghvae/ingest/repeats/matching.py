"""Pair a file's posts with those that the home holds: by id and time, then id, then content."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ghvae.ingest.repeats.staged import keep, placed, query, renamed, view
from ghvae.store.session import no_rows, scan_table
from ghvae.store.transaction import Transaction

# An id is looked up in the whole of a small home. In a large one a day's load must not cost more
# with each year of history, and an edit seldom moves a post further than this.
SMALL_HOME = 1_000_000
ID_REACH, ANY_TIME = timedelta(31), timedelta(365 * 100)

_DAY, _WIDEST_ZONE = 86_400_000_000, 15 * 3_600_000_000  # in microseconds
_COMPARED = (
    *("place", "id", "created_at", "t", "day", "said", "author", "sentiment"),
    *("scorer", "source", "file_digest", "import_id", "details", "detail_bits"),
)
_BOTH = "select n.*, " + ", ".join(f"o.{name} as old_{name}" for name in _COMPARED)
# The days further off that have one of the file's ids. An id that several have is a row's number.
_MOVED = """
select distinct topic, any_value(day) as day
from (from {posts} anti join near using (topic, day)) semi join staged using (topic, id)
group by topic, id having count(*) = 1
"""
_SHARED_IDS = "select count(*) from held semi join incoming using (topic, id)"
_LONG_IDS = "select bool_or(is_unique_id(id)) from (select id from staged limit 1000)"


@dataclass
class Delivery:
    """One file's staged posts."""

    parts: list[Path]
    days: pl.DataFrame  # its topics and days
    digest: str
    has_ids: bool = True
    rough_times: bool = False
    replace: bool = False
    keep_repeats: bool = False


class Held(NamedTuple):
    """A file of posts that the home has, or is about to adopt."""

    path: Path
    first_day: date
    last_day: date


def stored_parts(db: Transaction) -> list[Held]:
    return [
        Held(db.folder / part.name, part.first_day or date.min, part.last_day or date.max)
        for part in db.parts("posts")
    ]


def find_matches(db: Transaction, file: Delivery, held: Sequence[Held]) -> int | None:
    """Fill `matches` from `staged` less `doubles`, or return None if nothing held is near.

    Return the number of posts that look like repeats and are not taken for them. The file's parts
    are replaced if it must give up ids that other posts have.
    """
    if not _select_nearby(db, file, held):
        return None
    if db.value(query("apart")) and not db.value(_SHARED_IDS):
        return None
    _match_identities(db)
    if places := _taken_ids(db, file):
        file.parts = renamed(db, file.parts, places, file.digest[:16])
        view(db, "staged", placed(file.parts))
        _match_identities(db)
    if db.value("select (select count(*) from incoming) = (select count(*) from matches)"):
        return 0

    for name, side, column in (("new_posts", "incoming", "new"), ("old_posts", "held", "old")):
        view(db, "side", f"from {side}")
        view(db, "taken", f"select {column}_place as place from matches")
        keep(db, name, query("unmatched"))
    keep(db, "doubts", "select place from new_posts limit 0")
    if file.has_ids:
        flags = {name: getattr(file, name) for name in ("rough_times", "replace", "keep_repeats")}
        keep(db, "pairs_0", query("by_id"), flags)
        _accept(db, "pairs_0", "id")
    for alternatives in () if file.keep_repeats else _comparisons(db):
        for at, params in enumerate(alternatives):
            keep(db, f"pairs_{at}", query("by_content"), params | {"replace": file.replace})
        tables = [f"pairs_{at}" for at in range(len(alternatives))]
        best = max(tables, key=lambda t: db.value(f"select count(*) from {t} where is_repeat"))
        if not _accept(db, best, "content"):
            break
    return db.value("select count(*) from new_posts semi join doubts using (place)")


def topics_of_format_1(db: Transaction, file: Delivery, held: Sequence[Held]) -> list[str]:
    """The topics into which the first release loaded this very file, if it found no ids in it."""
    paths = overlapping(held, file.days["day"], _reach(db, file))
    if not (paths and db.state.get("posts_of_format_1")):
        return []
    posts = scan_table("posts", paths)
    return db.frame(
        f"select distinct topic from {posts} where file_digest = ? and import_id is null",
        [file.digest[:16]],
    )["topic"].to_list()


class Nearby(NamedTuple):
    """The topics and days, on either side, whose posts could be paired."""

    new: pl.DataFrame
    held: pl.DataFrame


def around(held: Sequence[Held], days: pl.Series, reach: timedelta = timedelta(1)) -> str:
    """A table expression for the held posts from a little before these days to a little after."""
    paths = overlapping(held, days, reach)
    posts = scan_table("posts", paths) if paths else no_rows("posts")
    return f"(from {posts} where {_among(days, reach)})"


def nearby_days(db: Transaction, file: Delivery, held: Sequence[Held]) -> Nearby:
    """The file's posts must be in `staged`."""
    near, days = _with_neighbours(file.days), file.days["day"]
    close = moved = near.clear()
    if overlapping(held, near["day"]):
        found = f"(select distinct topic, day from {around(held, days)})"
        close = db.frame(f"from {found} semi join near using (topic, day)", near=near)
    reach = _reach(db, file)
    # Among millions of posts, a short id that is days away is most likely another's.
    if (
        file.has_ids
        and overlapping(held, days, reach)
        and (reach == ANY_TIME or db.value(_LONG_IDS))
    ):
        moved = db.frame(_MOVED.format(posts=around(held, days, reach)), near=near)
    new = file.days if len(moved) else _with_neighbours(close)
    return Nearby(new, pl.concat([close, moved]))


def _select_nearby(db: Transaction, file: Delivery, held: Sequence[Held]) -> bool:
    """Make the views `incoming` and `held`, of the posts that could be paired."""
    near = nearby_days(db, file, held)
    if near.held.is_empty():
        return False
    keep(db, "held_days", "from days", days=near.held)
    keep(db, "new_days", "from days", days=near.new)
    days = near.held["day"]
    posts = f"({placed(overlapping(held, days))} where {_among(days)})"
    view(db, "held", f"from {posts} semi join held_days using (topic, day)")
    wider = _with_neighbours(near.held)["day"].sort()
    versions = db.source("repeats", wider[0], wider[-1])
    view(db, "held_versions", f"from {versions} where {_among(wider)}")
    new = "from staged semi join new_days using (topic, day) anti join doubles using (place)"
    view(db, "incoming", new)
    return True


def _with_neighbours(days: pl.DataFrame) -> pl.DataFrame:
    """Another zone, or rounding, may move a post to the day before or after."""
    shifted = (days.with_columns(pl.col("day") + timedelta(by)) for by in (-1, 0, 1))
    return pl.concat(shifted).unique()


def _among(days: pl.Series, reach: timedelta = timedelta()) -> str:
    first, last = (f"date '{day!s}'" for day in (days.min(), days.max()))
    return f"day between {first} - {reach.days} and {last} + {reach.days}"


def _reach(db: Transaction, file: Delivery) -> timedelta:
    return ANY_TIME if file.rough_times or db.count("posts") <= SMALL_HOME else ID_REACH


def overlapping(
    held: Sequence[Held], days: pl.Series, reach: timedelta = timedelta()
) -> list[Path]:
    """The files that may hold a post within `reach` of these days."""
    wanted = days.unique().sort().to_list()
    return [
        part.path
        for part in held
        if (at := bisect_left(wanted, part.first_day, key=lambda day: day + reach)) < len(wanted)
        and wanted[at] - reach <= part.last_day
    ]


def _match_identities(db: Transaction) -> None:
    view(db, "paired", f"{_BOTH} from incoming as n join held as o using (topic, id, t)")
    keep(db, "matches", query("compared"), _comparing(db, "identity"))


def _comparing(db: Transaction, rule: str) -> dict[str, Any]:
    erased = date.fromisoformat(db.state.get("text_erased_before") or date.min.isoformat())
    return {"rule": rule, "text_erased_before": erased}


def _taken_ids(db: Transaction, file: Delivery) -> str | None:
    """A query for the posts that have a held post's id and time, and are other posts."""
    of_delivery = "delivery in (select delivery from matches group by all having {})"
    others = []
    if file.keep_repeats:
        others += ["is_of_other_file", of_delivery.format("avg(differs::int) >= 0.1")]
    if not file.replace:
        others += ["collides", of_delivery.format("count(*) >= 3 and avg(may_collide::int) >= 0.9")]
    places = f"select new_place from matches where {' or '.join(others) or 'false'}"
    return places if db.value(f"select count(*) from ({places})") else None


def _comparisons(db: Transaction) -> Iterator[list[dict[str, Any]]]:
    """The ways to compare content, strictest first. Each is tried cut off and rounded."""
    for both in db.rows(query("precisions")):
        unit = both["unit"]
        contents = ["text"] * both["has_text"] + ["score"] * both["has_scores"]
        shifts = [0] * (both["gap"] < unit)
        if unit < _DAY and both["gap"] < _WIDEST_ZONE and (both["has_text"] or both["lacks_ids"]):
            asked = {"by_text": both["has_text"], "unit": unit}
            shifts += db.frame(query("zone_shifts"), asked)["shift"].to_list()
        authors = (True, False) if both["has_authors"] else (False,)
        halves = (0, unit // 2) if 1_000 < unit < _DAY else (0,)
        for content, shift, by_author in product([*contents, "time"], shifts, authors):
            params = {"unit": unit, "deliveries": both["deliveries"], "shift": shift}
            params |= {"content": content, "by_author": by_author}
            yield [params | {"half": half} for half in halves]


def _accept(db: Transaction, pairs: str, rule: str) -> bool:
    """Add the pairs that are repeats to `matches`. Return whether both sides have posts left."""
    if not db.value(f"select count(*) from {pairs}"):
        return True
    db.execute(f"insert into doubts select new_place from {pairs} where not is_repeat")
    db.execute(f"delete from {pairs} where not is_repeat")
    joined = "join incoming as n on n.place = p.new_place join held as o on o.place = p.old_place"
    view(db, "paired", f"{_BOTH} from {pairs} as p {joined}")
    db.execute(f"insert into matches {query('compared')}", _comparing(db, rule))
    for side in ("new", "old"):
        db.execute(f"delete from {side}_posts where place in (select {side}_place from {pairs})")
    return db.value("select exists (from new_posts) and exists (from old_posts)")
