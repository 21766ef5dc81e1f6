"""A table's first rows, and what each column's values look like."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from random import Random

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.advice import Choice, Flags
from ghvae.readers.fields import flags, names, vocabulary
from ghvae.readers.fields.cells import EMAIL, MISSING, as_text, shown
from ghvae.readers.formats.table import Table
from ghvae.readers.options import ReadOptions

SAMPLE_ROWS = 20_000
PROFILED_ROWS = 1_000  # spread over the sample
PROFILED_CHARACTERS = 1_000  # of a cell
MAX_SAMPLED_COLUMNS = 300
MAX_SHOWN_COLUMNS = 40
MOST = 0.9  # of rows, for a rule to hold of a column

DATE = (
    r"^.{0,45}(\d{1,4}[-/.年년] ?\d\d?[-/.月월] ?\d|\pL{3,}\.? \d\d?\pL{0,2},? (\d{4}|\d\d:\d\d)"
    r"|\d\pL{0,2}\.?[ -](de )?\pL{3,}\.?,?[ -](de )?\d{4}).{0,45}( \| .*)?$"
)
EPOCH = r"^1[0-9]{9}([0-9]{3})?(\.[0-9]+)?$"
_LINK = r"^((https?://|www\.|/)\S*|[\w.-]+\.[a-z]{2,3})$"
_DATA = r"""^(\{\s*["'}]|\[\s*["'{\]\d])"""  # JSON or Python, written into a cell
_WORDS = r"[\pL\p{Extended_Pictographic}]"
# Four words, or as much in a script that puts no space between them.
_PROSE = r"\pL\S*\s+\S+\s+\S+\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}"
_PHONE = r"^(\+\d[\d ().-]{7,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})$"
_IP = r"^(\d{1,3}\.){3}\d{1,3}$"


@dataclass(frozen=True)
class Profile:
    """`filled` is a share of the rows, and the other shares are of the filled ones."""

    values: pl.Series  # as text, without the missing ones
    filled: float
    distinct: int

    def share(self, pattern: str) -> float:
        return int(self.values.str.contains(pattern).sum()) / max(len(self.values), 1)

    @property
    def is_varied(self) -> bool:
        """Whether most rows have a value of their own, and the column does not group them."""
        return 2 * self.distinct > len(self.values)

    @cached_property
    def is_written(self) -> bool:
        """Whether it holds something that a person wrote, however short."""
        return self.share(_WORDS) >= 0.5 and not (self.is_links or self.is_data)

    @cached_property
    def is_prose(self) -> bool:
        return self.share(_PROSE) >= 0.3 and self.is_written and self.share(DATE) < 0.8

    @cached_property
    def is_links(self) -> bool:
        return self.share(_LINK) >= 0.8

    @cached_property
    def is_data(self) -> bool:
        return self.share(_DATA) >= 0.5


class Sample:
    def __init__(
        self, table: Table, options: ReadOptions, cells: pl.DataFrame, is_whole: bool
    ) -> None:
        self.table, self.options, self.cells, self.is_whole = table, options, cells, is_whole
        self.columns = cells.columns
        n_profiled = min(cells.height, PROFILED_ROWS)
        self.spread = cells[sorted(Random(0).sample(range(cells.height), n_profiled))]
        self._profiles: dict[str, Profile] = {}

    def __getitem__(self, name: str) -> Profile:
        if name not in self._profiles:
            texts, n_rows = as_text(self.spread[name]), self.spread.height
            if not texts.count():  # a column that few rows fill
                texts, n_rows = as_text(self.cells[name]).drop_nulls(), self.cells.height
            texts = texts.head(PROFILED_ROWS).str.head(PROFILED_CHARACTERS)
            values = texts.filter(~texts.str.to_lowercase().is_in(MISSING))
            self._profiles[name] = Profile(values, len(values) / n_rows, values.n_unique())
        return self._profiles[name]

    def scan(self, name: str) -> Iterable[pl.Series]:
        """The whole column, for a choice that the first rows cannot settle."""
        return (cells[name] for cells in ([self.cells] if self.is_whole else self.table.scan(name)))

    def first_filled(self, columns: Sequence[str]) -> str | None:
        """If all are empty here, the first."""
        return next((name for name in columns if self[name].filled), next(iter(columns), None))

    def is_dropped(self, name: str) -> bool:
        patterns = [pattern.casefold() for pattern in self.options.drop_column or ()]
        return any(fnmatchcase(name.casefold(), one) or name.casefold() == one for one in patterns)

    def is_personal(self, name: str) -> bool:
        said, spelling, profile = set(names.words(name)), vocabulary.squash(name), self[name]
        if said & vocabulary.PERSONAL or re.search(vocabulary.PERSONAL_PHRASE, spelling):
            return not said & {"country", "region", "verified"}
        if names.candidates("author", [name]):
            return True
        if said & vocabulary.PEOPLE and not re.search(vocabulary.GROUPING, spelling):
            is_own = profile.is_varied and len(profile.values) > 10 and profile.is_written
            is_named = bool(said & {"id", "name", "username", "handle", "image", "url"})
            return is_own or is_named or profile.is_links or profile.is_prose
        if said & {"mobile", "cell", "contact", "msisdn"}:
            return profile.share(rf"{EMAIL}|^[\d +().-]{{7,}}$") > 0.5
        is_version = bool(said & {"version", "build", "release", "ver"})
        return not is_version and profile.share(f"{EMAIL}|{_PHONE}|{_IP}") > 0.5

    def choice(
        self, cause: str, *offers: Flags, columns: Sequence[str] = (), otherwise: str = ""
    ) -> Choice:
        """A refusal that shows two values of these columns, or of all, less those left out."""
        lines = []
        for name in (columns or self.columns)[:MAX_SHOWN_COLUMNS]:
            values = ", ".join(map(shown, self[name].values.unique(maintain_order=True)[:2]))
            is_hidden = self.is_dropped(name) or self.is_personal(name)
            lines.append(f"\n  {name[:60]}: {'(not shown)' if is_hidden else values}")
        return Choice(cause, *offers, otherwise=otherwise, values="".join(lines))

    def ambiguous(self, role: str, rivals: Sequence[str], *more: Flags) -> Choice:
        offers = [{f"{role}_column": name} for name in rivals[:3]]
        cause = f"several columns may hold the {role}, and they differ."
        return self.choice(cause, *offers, *more, columns=rivals)


def take_sample(table: Table, options: ReadOptions, flagged: Collection[str]) -> Sample | None:
    """The first rows, without empty ones and repeats of the header. None if there are none."""
    if patterns := [name for name in flagged if _is_pattern(name)]:
        raise InputError(f"Polars takes the column name {patterns[0]!r} for a pattern. Rename it.")
    # A platform's deeper fields are the author's profile and whole quoted posts.
    others = [
        name
        for name in table.columns
        if not (_is_pattern(name) or name in table.unreadable)
        and not (table.platform and name.count(".") > 1)
    ]
    likeliest = sorted(others, key=lambda name: (not names.ranks(name), name.count(".")))
    wanted = {*flagged, *likeliest[:MAX_SAMPLED_COLUMNS]}
    columns = [name for name in table.columns if name in wanted]
    if not columns:
        raise InputError(f"it has no column of single values. {flags.listed(table.columns)}")
    rejection = None
    for chunk in (chunks := table.chunks(columns)):
        cells = chunk.cells.head(SAMPLE_ROWS).select(pl.selectors.by_name(columns))
        cells = cells.filter(~_is_padding(cells))
        if cells.height:
            is_whole = chunk.cells.height <= SAMPLE_ROWS and next(chunks, None) is None
            return Sample(table, options, cells, is_whole)
        rejection = rejection or next(iter(chunk.rejected), None)
    if rejection:
        raise InputError(f"no row can be read. Line {rejection.line:,}: {rejection.reason}.")
    return None


def _is_pattern(name: str) -> bool:
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def _is_padding(cells: pl.DataFrame) -> pl.Series:
    """Rows that are empty, or in which most cells repeat their column's name."""
    texts = [as_text(one) if one.dtype == pl.String else one for one in cells]
    n_filled = pl.sum_horizontal(one.is_not_null() for one in texts)
    headings = (one.eq_missing(one.name) for one in texts if one.dtype == pl.String)
    return pl.select((n_filled == 0) | (2 * pl.sum_horizontal(0, *headings) > n_filled)).to_series()
