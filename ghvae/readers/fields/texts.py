"""A post's text and author, less what a platform or a spreadsheet put in their place."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.fields.cells import as_words, without

# Also `[deleted by user]` and `[ Removed by Reddit on account of ... ]`.
REMOVED = r"(?is)^\\?\[\s*(deleted|removed)(\s+by\s.{1,300})?\s*\\?\]$"

QUOTED_CHARACTERS = 30  # of a body, for a title that has them to be a copy

_UTF8_AS_LATIN1 = r"[\u00c2-\u00f4\u0300-\u0327][\u0080-\u00bf]"  # also with its accent apart


def read_words(cells: pl.Series, from_json: bool = False) -> pl.Series:
    """Facebook and Instagram escape each byte of UTF-8 in their JSON, as if it were a letter."""
    if from_json and cells.dtype == pl.String:
        garbled = cells.filter(cells.str.contains(_UTF8_AS_LATIN1)).unique()
        if len(garbled):
            from ftfy import fix_encoding

            restored = map(fix_encoding, garbled.str.normalize("NFC"))
            cells = cells.replace(garbled, pl.Series(restored, dtype=pl.String))
    texts = as_words(cells)
    if not texts.str.ends_with("]").any():
        return texts
    return without(texts, texts.str.contains(REMOVED).fill_null(False))


def read_text(cells: pl.DataFrame, columns: Sequence[str], from_json: bool) -> pl.Series:
    """The columns joined. A title that only repeats how the body starts is not read twice."""
    text, *bodies = (_unguarded(read_words(cells[name], from_json)) for name in columns)
    for body in bodies:
        text = pl.select(_joined(pl.lit(text), pl.lit(body))).to_series()
    return text


def _joined(title: pl.Expr, body: pl.Expr) -> pl.Expr:
    is_cut = body.str.starts_with(title.str.strip_chars_end(".… "))
    # A listening suite makes a tweet's title from its author and its text.
    is_quoted = title.str.contains(body.str.head(QUOTED_CHARACTERS), literal=True)
    is_copy = is_cut | (is_quoted & (body.str.len_chars() >= QUOTED_CHARACTERS))
    return pl.when(is_copy).then(body).otherwise(pl.coalesce(title + "\n\n" + body, title, body))


def _unguarded(texts: pl.Series) -> pl.Series:
    """Excel takes a leading @ for a formula, and exports guard against that with a quote."""
    return texts.str.replace(r"^(?:=(@\w)|'([=@+-]))", "${1}${2}")
