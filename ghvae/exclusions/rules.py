"""Which posts the `[[exclude]]` rules take. Polars' matcher never backtracks, so none can hang."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence

import msgspec
import polars as pl

from ghvae.errors import SettingsError
from ghvae.exclusions.settings import Exclusion

# At worst, matching takes a step for each character of the post and of the pattern written out.
MAX_WRITTEN_OUT = 2_000

# Scripts that put no space between words have no boundary to look for.
_LETTER = r"[\w--\p{Han}--\p{Hiragana}--\p{Katakana}--\p{Thai}--\p{Hangul}]"
# A run such as $A$B$C is three tickers; the $ inside a word is none.
_CASHTAGS = r"(?:^|\W)(?:\$[A-Za-z][A-Za-z0-9]*)+"
_NOT_HASHTAGS = r"https?://\S+|&#\w+;"
_PIECE = re.compile(r"\\[pPxu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\{[\d,\s]+\}|.", re.DOTALL)


def excluded_by(rules: Sequence[Exclusion]) -> pl.Expr:
    """The name of the first rule that takes a post, from its `topic`, `text` and `author`."""
    names = [pl.when(takes(rule)).then(pl.lit(rule.name)) for rule in rules]
    return pl.coalesce(*names, pl.lit(None, pl.String)).alias("excluded_by")


def takes(rule: Exclusion) -> pl.Expr:
    """Whether a post meets any condition of the rule."""
    text = pl.col("text")
    conditions = []
    if rule.words:
        conditions.append(plain_text(text).str.contains(_any_word(rule.words)))
    if rule.authors:
        listed = pl.select(account(pl.lit(pl.Series(rule.authors)))).to_series()
        conditions.append(account(pl.col("author")).is_in(listed.implode()))
    if rule.pattern is not None:
        conditions.append(text.str.contains(_checked(rule.pattern, rule.name)))
    if rule.max_cashtags is not None:
        conditions.append(cashtags(text) > rule.max_cashtags)
    if rule.max_hashtags is not None:
        conditions.append(hashtags(text) > rule.max_hashtags)
    return covers(rule) & pl.any_horizontal(conditions).fill_null(False)


def covers(rule: Exclusion) -> pl.Expr:
    return pl.col("topic").is_in(rule.topics) if rule.topics else pl.lit(True)


def plain_text(text: pl.Expr) -> pl.Expr:
    """Lower case in plain letters, since spam hides its words in styled and invisible ones."""
    return (
        text.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_many(
            {"’": "'", "&#39;": "'", "&amp;": "&"} | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
        )
    )


def account(author: pl.Expr) -> pl.Expr:
    return author.str.strip_chars().str.strip_chars_start("@").str.to_lowercase()


def cashtags(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(_CASHTAGS).list.join("").str.count_matches(r"\$[A-Za-z]")


def hashtags(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(_NOT_HASHTAGS, " ").str.count_matches(r"[#＃]\w*\pL")


def as_toml(rule: Exclusion) -> str:
    """The rule as it is written in `ghvae.toml`."""
    given = msgspec.to_builtins(rule).items()
    lines = (toml_line(key, value) for key, value in given if value not in (None, []))
    return "\n".join(["[[exclude]]", *lines])


def toml_line(key: str, value: object) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}".replace("\x7f", r"\u007f")


def _any_word(words: Sequence[str]) -> str:
    """A pattern for whole words and phrases. They share boundaries, which are costly to compile."""
    word = pl.col("word")
    listed = (
        pl.DataFrame({"word": list(words)})
        .select(plain_text(word).str.strip_chars())
        .filter(word != "")
        .select(
            word.str.escape_regex().str.replace_all(r"\s+", r"\s+"),
            starts=word.str.contains(f"^{_LETTER}"),
            ends=word.str.contains(f"{_LETTER}$"),
        )
    )
    groups = defaultdict(list)
    for phrase, starts, ends in listed.iter_rows():
        before = f"(?:^|[^{_LETTER}])" if starts else ""
        after = f"(?:$|[^{_LETTER}])" if ends else ""
        groups[before, after].append(phrase)
    choices = [f"{before}(?:{'|'.join(own)}){after}" for (before, after), own in groups.items()]
    return "|".join(choices) or r"[^\s\S]"


def _checked(pattern: str, name: str) -> str:
    problem = f"The pattern of the rule {name!r}"
    if _written_out(pattern) > MAX_WRITTEN_OUT:
        raise SettingsError(
            f"{problem} has over {MAX_WRITTEN_OUT:,} characters once its counts are written out, "
            "and would slow every run. Use + or * in place of large counts."
        )
    try:
        takes_all = (
            pl.Series([""]).str.contains(pattern).item()
            and pl.Series(["x"]).str.contains(pattern).item()
        )
    except pl.exceptions.ComputeError as error:
        causes = re.findall(r"error: (?!regex parse)(.*)", str(error))
        cause = causes[-1] if causes else str(error).splitlines()[0]
        raise SettingsError(f"{problem} cannot be used: {cause.rstrip('.')}.") from None
    if takes_all:
        raise SettingsError(
            f"{problem} matches where there is nothing, so it would take every post. "
            "Look for a stray | or for a * that should be +."
        )
    return pattern


def _written_out(pattern: str) -> int:
    """The pattern's length with each count such as {40} replaced by that many copies."""
    open_groups, last = [0], 0
    for piece in _PIECE.findall(pattern):
        if piece == "(":
            open_groups.append(0)
        elif piece == ")" and len(open_groups) > 1:
            last = open_groups.pop()
            open_groups[-1] += last
        elif piece.startswith("{") and (counts := re.findall(r"\d+", piece)):
            repeated = last * max(1, *map(int, counts))
            open_groups[-1] += repeated - last
            last = repeated
        else:
            open_groups[-1] += 1
            last = last if piece in "?*+" or piece.isspace() else 1
    return sum(open_groups)
