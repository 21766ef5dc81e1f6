"""Find at once which of a run's many files can hold repeats, so that the rest pass unsifted."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from ghvae.ingest.repeats import matching, staged
from ghvae.ingest.repeats.matching import Delivery, Held
from ghvae.store.transaction import Transaction

# Sifting a file costs some 0.3 s however small it is, so fewer than this are not screened.
MANY_FILES = 10


class Risks(NamedTuple):
    """Where a file's posts may be found again."""

    in_others: bool = True  # the home, or the run's other files
    in_itself: bool = True


def screen(
    db: Transaction, files: Sequence[Delivery], stored: Sequence[Held], alike: bool
) -> list[Risks]:
    """`alike` says that all were read alike and have ids, as the parts of one export do."""
    parts = [(at, part) for at, file in enumerate(files) for part in file.parts]
    if len(files) < MANY_FILES or not parts or any(file.rough_times for file in files):
        return [Risks()] * len(files)
    paths = [path for _, path in parts]
    staged.define_macros(db)
    staged.view(db, "staged", staged.placed(paths))
    crossings = db.rows(
        staged.query("crossings"),
        files=pl.DataFrame({"file": [at for at, _ in parts]}).with_row_index("part"),
        suspects=staged.shared_hashes(db, paths),
    )
    days = pl.concat([file.days for file in files]).unique()
    whole = Delivery(paths, days, "", has_ids=any(file.has_ids for file in files))
    near = set(matching.nearby_days(db, whole, stored).new.iter_rows())

    risks = [Risks(False, False)] * len(files)
    for row in crossings:
        overlaps = row["shares_times"] and (row["shares_ids"] or not alike)
        is_near_home = not near.isdisjoint(files[row["file"]].days.iter_rows())
        in_others = is_near_home or overlaps or row["shares_posts"]
        risks[row["file"]] = Risks(in_others, row["may_have_doubles"])
    return risks
