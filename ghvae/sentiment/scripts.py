"""What a text's characters alone show. Every scorer rests on these rules."""

import polars as pl

_NOT_WORDS = r"https?://\S+|[@$][A-Za-z0-9_.]+"
_OTHER_LETTER = r"[\p{L}--\p{Latin}--\p{Common}]"


def is_lost(texts: pl.Series) -> pl.Series:
    """True for what a spreadsheet or a wrong encoding leaves of a text."""
    return texts.str.contains(r"^(#NAME\?|[?\ufffd ]{5,})$")


def in_another_script(texts: pl.Series) -> pl.Series:
    """True where over a quarter of the letters, outside links and mentions, are not Latin."""
    found = texts.str.contains(_OTHER_LETTER)
    bare = texts.filter(found).str.replace_all(_NOT_WORDS, "")
    prevails = 3 * bare.str.count_matches(_OTHER_LETTER) > bare.str.count_matches(r"\p{Latin}")
    return found.scatter(found.arg_true(), prevails)
