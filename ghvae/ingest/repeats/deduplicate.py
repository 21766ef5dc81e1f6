"""Take the repeats and the erased posts out of a command's files.

A row is a repeat only where it surely is one. Either its id names an earlier post (by_id.sql), or
its file agrees with earlier posts on a whole stretch of time (by_content.sql). Any other is kept.
"""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa

from ghvae.ingest.queries import define_macros, query, temp_table, temp_view, used, view_posts
from ghvae.ingest.repeats import matching, staged, versions
from ghvae.ingest.repeats.matching import PostsFile
from ghvae.ingest.repeats.staged import Delivery
from ghvae.store.session import literal
from ghvae.store.transaction import Transaction

_SUFFIXED = "id || coalesce((select suffix from taken_ids where taken_place = place), '')"


def deduplicate(db: Transaction, files: Sequence[Delivery]) -> None:
    """Leave each file with its new posts, as if it were loaded after those before it.

    The repeats are kept as versions, for `versions.apply_changes`.
    """
    if not _parts(files):
        return
    define_macros(db)
    earlier = matching.stored_files(db)
    _set_aside_same_days(db, files, earlier)
    if not _parts(files):
        return
    view_posts(db, "staged", _parts(files))
    suspects = staged.shared_hashes(db, _parts(files))
    has_erased = db.value("select count(*) > 0 from forgotten where strlen(digest) = 64")
    if not (earlier or len(files) > 1 or len(suspects) or has_erased):
        return

    counted = _note_row_numbers(db, [file for file in files if not file.from_platform])
    nearby = db.frame(query("repeats/nearby"), suspects=suspects, counted=counted)
    with_duplicates = db.frame(query("repeats/with_duplicates"), suspects=suspects)["import_id"]
    for file in files:
        days = nearby.filter(file=int(file.import_id)).drop("file")
        is_suspect = len(days) or file.import_id in with_duplicates or file.own_imports
        if file.parts and (is_suspect or has_erased):
            _deduplicate(db, file, earlier, days, suspects, has_erased)
        span = file.days["day"].sort()
        earlier += [PostsFile(part, span[0], span[-1]) for part in file.parts]


def _note_row_numbers(db: Transaction, files: Sequence[Delivery]) -> pl.DataFrame:
    """Set `counts_rows` of the files in `staged`, and return the imports where it holds."""
    found = db.frame("select distinct import_id from staged where is_first_number(id)")
    for file in files:
        file.counts_rows = file.import_id in found["import_id"]
    return found.filter(pl.col("import_id").is_in([file.import_id for file in files]))


def _parts(files: Sequence[Delivery]) -> list[Path]:
    return [part for file in files for part in file.parts]


def _set_aside_same_days(
    db: Transaction, files: Sequence[Delivery], stored: Sequence[PostsFile]
) -> None:
    days = pl.concat([file.days for file in files])["day"]
    is_near = matching.view_around(db, "stored_nearby", stored, days)
    view_posts(db, "staged", _parts(files) if is_near else [])
    temp_table(db, "same_days", query("repeats/same_days"))
    counts = dict(
        db.frame("select import_id, sum(n_repeats)::bigint from same_days group by 1").rows()
    )
    for file in (file for file in files if file.import_id in counts):
        own = f"same_days where import_id = {literal(file.import_id)}"
        columns = "topic, date '1970-01-01' + utc_day::int as day, import_id, ? as source"
        db.append("repeated_days", f"select {columns} from {own}", [file.source])
        file.repeats += counts[file.import_id]
        if file.repeats == sum(map(staged.count, file.parts)):
            file.parts, file.days = [], file.days.clear()
            continue
        view_posts(db, "staged", file.parts)
        day = "(topic, epoch_us(created_at) // 86400000000)"
        staged.keep_only(db, file, f"{day} not in (select (topic, utc_day) from {own})")


def _deduplicate(
    db: Transaction,
    file: Delivery,
    earlier: Sequence[PostsFile],
    nearby: pl.DataFrame,
    suspects: pa.Table,
    has_erased: bool,
) -> None:
    view_posts(db, "staged", file.parts)
    temp_table(db, "duplicates", query("repeats/duplicates"), file.params, suspects=suspects)
    temp_table(db, "dropped", "select place from duplicates where is_duplicate")
    temp_view(db, "incoming", "from staged anti join dropped using (place)")
    matching.find_matches(db, file, earlier, nearby)
    file.edited, file.filled = versions.record(db, file)
    db.execute("insert into dropped select new_place from matches")

    n_erased = 0
    if has_erased:
        temp_view(db, "unseen", "from incoming")
        shifts = "select shift from matches where shift != 0 group by shift"
        temp_table(db, "time_shifts", f"{shifts} order by count(*) desc limit 2")
        n_erased = db.value(f"insert into dropped {query('erasure/forgotten_posts')}")
    if not file.replace:
        read_before = query("repeats/read_before")
        db.execute(f"insert into dropped {read_before}", used(read_before, file.params))
    file.forgotten += n_erased
    file.repeats += db.value("select count(*) from dropped") - n_erased
    file.doubtful = db.value("select count(*) from incoming semi join pairs on place = new_place")
    temp_table(db, "taken_ids", query("repeats/taken_ids"))
    staged.keep_only(db, file, "place not in (from dropped)", _SUFFIXED)
