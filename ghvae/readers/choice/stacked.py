"""Exports stacked in one file, whose rows fill one or the other column of each role."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.fields import names
from ghvae.readers.fields.cells import as_number, as_text, is_missing, without
from ghvae.readers.formats.table import Chunk, Table

_ROLES = (["time"], ["text"], ["stars", "score"], ["author"], ["id"])


def unstacked(sample: Sample, flagged: Collection[str]) -> Table | None:
    """The table with each such pair as one column; None if it has no such pair."""
    table, pairs = sample.table, dict[str, str]()
    for roles in () if table.platform else _ROLES:
        free = [name for name in sample.columns if name not in {*flagged, *pairs, *pairs.values()}]
        named = [name for role in roles for name in names.candidates(role, free, names.NESTED)]
        found = (pair for pair in combinations(named, 2) if _take_turns(sample, roles[0], *pair))
        pairs.update([pair] if (pair := next(found, None)) else [])

    def chunks(wanted: Sequence[str]) -> Iterator[Chunk]:
        seconds = {name: pairs[name] for name in wanted if name in pairs}
        for chunk in table.chunks([*wanted, *seconds.values()]):
            cells = chunk.cells
            for one, other in seconds.items():
                first = without(as_text(cells[one]), is_missing(cells[one]))
                cells = cells.with_columns(first.fill_null(as_text(cells[other]))).drop(other)
            yield replace(chunk, cells=cells)

    columns = [name for name in table.columns if name not in pairs.values()]
    return replace(table, columns=columns, chunks=chunks, stacked=pairs) if pairs else None


def _take_turns(sample: Sample, role: str, one: str, other: str) -> bool:
    n_filled = bool(sample[one].filled) + bool(sample[other].filled)
    if n_filled == 1:  # the second export may begin after the sample
        return not sample.is_whole and role in ("time", "text")
    if max(sample[one].filled, sample[other].filled) == 1 or not n_filled:
        return False
    first, second = (~is_missing(sample.cells[name]) for name in (one, other))
    if (first & second).any() or (first | second).sum() < MOST * len(first):
        return False
    is_wide = {(as_number(sample.cells[name]) > 5).any() for name in (one, other)}
    if role == "stars" and len(is_wide) > 1:
        cause = f"some rows are rated in {one!r} and the others in {other!r}, on another scale."
        raise sample.choice(f"{cause} Save each as a file.", columns=[one, other])
    return True
