"""A table's first rows, and what each column's values look like."""

import json
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.fields import flags, names
from ghvae.readers.fields.cells import as_text, is_missing, shown
from ghvae.readers.formats.table import Table

SAMPLE_ROWS = 20_000
PROFILED_ROWS = 1_000  # spread over the sample
PROFILED_CHARACTERS = 1_000  # of a cell
MAX_SAMPLED_COLUMNS = 300
MAX_SHOWN_COLUMNS = 40
MOST = 0.9  # of rows, for a rule to hold of a column

DATE = (
    r"^.{0,45}(\d{1,4}[-/.年]\d\d?[-/.月]\d|\pL{3,}\.? \d\d?\pL{0,2},? (\d{4}|\d\d:\d\d)"
    r"|\d\pL{0,2}\.?[ -](de )?\pL{3,}\.?,?[ -](de )?\d{4}).{0,45}$"
)
EPOCH = r"^1[0-9]{9}([0-9]{3})?(\.[0-9]+)?$"
_LINK = r"^((https?://|www\.|/)\S*|[\w.-]+\.[a-z]{2,3})$"
_DATA = r"""^(\{\s*["'}]|\[\s*["'{\]\d])"""  # JSON or Python, written into a cell
_WORDS = r"[\pL\p{Extended_Pictographic}]"
# Four words, or as much in a script that puts no space between them.
_PROSE = r"\pL\S*\s+\S+\s+\S+\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}"


@dataclass(frozen=True)
class Profile:
    """`filled` is a share of the rows, and the other shares are of the filled ones."""

    values: pl.Series  # as text, without the missing ones
    filled: float
    distinct: int

    def share(self, pattern: str) -> float:
        return int(self.values.str.contains(pattern).sum()) / max(len(self.values), 1)

    @property
    def is_written(self) -> bool:
        """Whether it holds something that a person wrote, however short."""
        return self.share(_WORDS) >= 0.5 and not (self.is_links or self.is_data)

    @property
    def is_prose(self) -> bool:
        return self.share(_PROSE) >= 0.3 and self.is_written and self.share(DATE) < 0.8

    @property
    def is_links(self) -> bool:
        return self.share(_LINK) >= 0.8

    @property
    def is_data(self) -> bool:
        return self.share(_DATA) >= 0.5


class Sample:
    def __init__(self, table: Table, cells: pl.DataFrame) -> None:
        self.table, self.cells = table, cells
        self.columns = cells.columns
        n_profiled = min(cells.height, PROFILED_ROWS)
        self.spread = cells[sorted(Random(0).sample(range(cells.height), n_profiled))]
        self._profiles: dict[str, Profile] = {}

    def profile(self, name: str) -> Profile:
        if name not in self._profiles:
            texts = as_text(self.spread[name]).str.head(PROFILED_CHARACTERS)
            if not texts.count():  # a column that few rows fill
                rare = as_text(self.cells[name]).drop_nulls().head(PROFILED_ROWS)
                rare = rare.filter(~is_missing(rare))
                profile = Profile(rare, len(rare) / self.cells.height, rare.n_unique())
            else:
                values = texts.filter(~is_missing(texts))
                profile = Profile(values, len(values) / len(texts), values.n_unique())
            self._profiles[name] = profile
        return self._profiles[name]

    def first_filled(self, columns: Sequence[str]) -> str | None:
        """If all are empty here, the first."""
        filled = (name for name in columns if self.profile(name).filled)
        return next(filled, columns[0] if columns else None)

    def warn_of_twin(self, role: str, name: str | None, warnings: list[str]) -> None:
        if name and f"{name}.1" in self.table.columns:
            warnings.append(
                f"Several columns are named {name!r}, and the first is read. "
                f"For the second, add --{role}-column {name}.1."
            )

    def described(self, columns: Sequence[str] | None = None) -> str:
        """Columns with a few of their values, a line each, for a refusal."""
        columns = self.columns if columns is None else columns
        lines = [
            f"\n  {name[:60]}: "
            + ", ".join(map(shown, self.profile(name).values.unique(maintain_order=True)[:2]))
            for name in columns[:MAX_SHOWN_COLUMNS]
        ]
        return "".join(lines) + ("\n  and more" if len(columns) > MAX_SHOWN_COLUMNS else "")

    def ambiguous(self, role: str, rivals: Sequence[str], advice: str = "") -> InputError:
        return InputError(
            f"several columns may hold the {role}, and they differ. Add "
            f"{' or '.join(flag(role, name) for name in rivals[:3])}.{advice} "
            f"(In a source of ghvae.toml: {key(role, rivals[0])}.)"
            f"{self.described(rivals)}"
        )


def flag(role: str, column: str) -> str:
    return f"--{role}-column {shlex.quote(column)}"


def key(role: str, column: str) -> str:
    return f"`{role}_column = {json.dumps(column, ensure_ascii=False)}`"


def take_sample(table: Table, flagged: Collection[str]) -> Sample | None:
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
    likeliest = sorted(others, key=lambda name: (not names.has_a_role(name), name.count(".")))
    wanted = {*flagged, *likeliest[:MAX_SAMPLED_COLUMNS]}
    columns = [name for name in table.columns if name in wanted]
    if not columns:
        raise InputError(f"it has no column of single values. {flags.listed(table.columns)}")
    rejection = None
    for chunk in table.chunks(columns):
        cells = chunk.cells.head(SAMPLE_ROWS).select(pl.selectors.by_name(columns))
        cells = cells.filter(~_is_padding(cells))
        if cells.height:
            return Sample(table, cells)
        rejection = rejection or next(iter(chunk.rejected), None)
    if rejection:
        raise InputError(f"no row can be read. Line {rejection.line:,}: {rejection.reason}.")
    return None


def _is_pattern(name: str) -> bool:
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def _is_padding(cells: pl.DataFrame) -> pl.Series:
    """Rows that are empty, or in which most cells repeat their column's name."""
    n_filled, n_headings = pl.lit(0), pl.lit(0)
    for column in cells:
        if column.dtype == pl.String:
            text = column.str.strip_chars()
            n_filled += pl.lit(text.fill_null("") != "")
            n_headings += pl.lit(text.eq_missing(column.name))
        else:
            n_filled += pl.lit(column.is_not_null())
    return pl.select((n_filled == 0) | (2 * n_headings > n_filled)).to_series()
