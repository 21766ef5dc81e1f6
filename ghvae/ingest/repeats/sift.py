"""Sort one file's posts into new ones, repeats and erased ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ghvae.ingest.repeats import forgotten, matching, same_days, staged, versions
from ghvae.ingest.repeats.matching import Delivery, Held
from ghvae.ingest.repeats.screening import screen
from ghvae.store.transaction import Transaction

_COUNTS = """
select
    count(*) as repeats,
    count(*) filter (differs or has_moved and not $rough_times) as corrections,
    count(*) filter (is_of_other_file or rule = 'content') as by_content,
    count(*) filter (brings_score) as filled
from matches
"""


@dataclass
class Sifted:
    parts: list[Path]  # of the new posts
    days: pl.DataFrame  # their topics and days
    repeats: int = 0
    corrections: int = 0  # repeats with another text or sentiment, or a time that is no rounding
    by_content: int = 0  # repeats that no id of the source confirms
    filled: int = 0  # repeats that bring a missing score
    doubtful: int = 0  # new posts that look like repeats
    renamed: bool = False  # whether ids got a suffix, since other posts have them
    forgotten: int = 0


def sift(db: Transaction, files: Sequence[Delivery], alike: bool) -> list[Sifted]:
    """Return each file's new posts, as if it were loaded after those before it.

    The repeats are kept as versions, for `versions.fold_stale`.
    """
    stored, sifted = matching.stored_parts(db), []
    pending: list[Held] = []
    for file, risks in zip(files, screen(db, files, stored, alike), strict=True):
        held = stored + pending if risks.in_others else []
        if held or risks.in_itself or db.count("forgotten"):
            same = same_days.set_aside(db, file, held)
            left = _sift(db, file, held)
            left.repeats += same.posts
            left.by_content += same.without_id
        else:
            left = Sifted(file.parts, file.days)
        days = left.days["day"].sort()
        pending += [Held(part, days[0], days[-1]) for part in left.parts]
        sifted.append(left)
    return sifted


def _sift(db: Transaction, file: Delivery, held: Sequence[Held]) -> Sifted:
    left = Sifted(file.parts, file.days)
    if not file.parts:
        return left
    staged.define_macros(db)
    staged.view(db, "staged", staged.placed(file.parts))
    n_posts = staged.count(file.parts)
    staged.find_doubles(db, file.parts, file.replace)
    asked = file.replace or file.keep_repeats
    if not asked and (topics := matching.topics_of_format_1(db, file, held)):
        theirs = "from staged anti join doubles using (place) where list_contains(?, topic)"
        db.execute(f"insert into doubles select place, false {theirs}", [topics])
    (doubles,) = db.rows(
        "select count(*) as n, count(*) filter (differs) as differing from doubles"
    )

    repeated = "select place from doubles"
    doubtful = matching.find_matches(db, file, held) if doubles["n"] < n_posts else None
    if doubtful is not None:
        repeated += " union all select new_place from matches"
        left.doubtful, left.renamed = doubtful, file.parts != left.parts
        vars(left).update(db.rows(_COUNTS, {"rough_times": file.rough_times})[0])
        if left.repeats:
            versions.record(db, file.replace)
    left.repeats += doubles["n"]
    left.corrections += doubles["differing"]

    staged.view(db, "fresh", f"from staged anti join ({repeated}) using (place)")
    forgotten.find_erased(db, file.rough_times, has_matches=doubtful is not None)
    left.forgotten = db.value("select count(*) from erased")
    left.parts = file.parts
    if left.repeats or left.forgotten:
        kept = "select distinct topic, day from fresh anti join erased using (place)"
        left.days = db.frame(kept)
        left.parts = staged.without(db, file.parts, f"{repeated} union all from erased")
    return left
