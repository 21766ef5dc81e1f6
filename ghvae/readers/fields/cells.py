"""Cells as text or as numbers, whatever their type and however a spreadsheet left them."""

import re

import polars as pl

from ghvae.errors import InputError

MISSING = [
    *("", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil"),
    *("<na>", "\\n", "#n/a", "#value!", "#name?", "#div/0!", "#ref!", "#num!", "missing"),
]
EMAIL = r"(^|[\s<:,;(])[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}\b"

_ANY_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+")
_DECOMPOSED = r"[\x00\u0300-\u036f\u1100-\u11ff\u3099\u309a]"
# Composing is slow, and changes no text of Latin letters, punctuation and emoji alone.
_MAY_COMPOSE = r"[^\x01-\u02ff\u2010-\u20cf\u2600-\u27bf\ufe0f\x{1f300}-\x{1faff}]"


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed, and NULL where blank."""
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        raise InputError(f"the column {cells.name!r} holds lists or objects, not single values.")
    if cells.dtype in (pl.Date, pl.Datetime):  # Polars panics on writing one beyond its calendar
        cells = within_calendar(cells)
    if cells.dtype == pl.Binary:
        try:
            cells = cells.cast(pl.String)
        except pl.exceptions.PolarsError:  # not text: a UUID, say
            return cells.bin.encode("hex")
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    if cells.dtype.is_numeric():
        return cells.cast(pl.String)
    texts = cells.cast(pl.String, strict=False).str.strip_chars()
    return without(texts, texts == "")


def within_calendar(times: pl.Series) -> pl.Series:
    """NULL for a typed time that is over 7,000 years from 1970."""
    unit = getattr(times.dtype, "time_unit", None)
    per_day = {None: 1, "ms": 864e5, "us": 864e8, "ns": 864e11}[unit]
    ticks, most = times.to_physical(), min(int(7_000 * 365 * per_day), 2**63 - 1)
    return without(times, (ticks > most) | (ticks < -most))


def as_words(cells: pl.Series) -> pl.Series:
    """As text, with accents composed: macOS stores them apart, and no word would then match."""
    texts = as_text(cells)
    if not texts.str.contains(_DECOMPOSED).any():
        return texts
    rows = texts.str.contains(_MAY_COMPOSE).arg_true()
    composed = texts.gather(rows).str.replace_all("\0", "", literal=True).str.normalize("NFC")
    return texts.clone().scatter(rows, as_text(composed))


def without(cells: pl.Series, unwanted: pl.Series) -> pl.Series:
    if not unwanted.any():
        return cells
    return pl.select(pl.when(~unwanted).then(cells)).to_series().alias(cells.name)


def is_missing(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.to_lowercase().is_in(MISSING).fill_null(True)


def is_filler(cells: pl.DataFrame) -> pl.Series:
    """Rows that are empty, or repeat the header as joined files do."""
    texts = [as_text(column) for column in cells]
    headings = (text.str.to_lowercase().eq_missing(text.name.lower()) for text in texts)
    n_filled = pl.sum_horizontal(text.is_not_null() for text in texts)
    return pl.select(pl.sum_horizontal(headings) == n_filled).to_series()


def unguard(texts: pl.Series) -> pl.Series:
    """Undo `="123"` and `'123`, by which exports keep a spreadsheet from changing a value."""
    if not (texts.str.starts_with("=") | texts.str.starts_with("'")).any():
        return texts
    return texts.str.replace(r"""^(?:="(.*)"|'(.*?)'?)$""", "${1}${2}")


def as_number(cells: pl.Series, in_percent: bool = False) -> pl.Series:
    """NULL where a cell is not a number. A comma is a decimal one: no score is in thousands."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).fill_nan(None)
    texts = cells if cells.dtype == pl.String else as_text(cells)
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() > texts.null_count():
        plain = (
            unguard(as_text(texts))
            .str.normalize("NFKC")
            .str.replace_many([",", "−", "–", " "], [".", "-", "-", ""])
            .str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")  # as accountants write negatives
            .str.replace(r"%$", "" if in_percent else "e-2")
        )
        numbers = plain.cast(pl.Float64, strict=False)
    return numbers.fill_nan(None)


def without_emails(text: str) -> str:
    return _ANY_EMAIL.sub("(an email address)", text)


def shown(value: object) -> str:
    """A cell, for a message."""
    text = without_emails(str(value)[:200])
    return repr(text if len(text) <= 60 else text[:57] + "...")
