"""Say which languages a scorer left unread, and what would read them."""

import shlex

import polars as pl

from ghvae.sentiment.language import ENGLISH, language_name
from ghvae.sentiment.scorers import MULTILINGUAL_MODEL

NAMED_LANGUAGES, NAMED_TOPICS = 4, 3
MUCH_UNREAD = 0.1  # of a topic's posts


def describe_unread(scorer: str, counts: pl.DataFrame) -> str:
    """`counts` has a row a `topic` and `language`: its posts with `texts`, and those `unread`."""
    n_texts, total = counts.select(pl.sum("texts", "unread")).row(0)
    common = (
        counts.filter(pl.col("language") != ENGLISH, pl.col("unread") > 0)
        .group_by("language")
        .agg(pl.sum("unread"))
        .sort(-pl.col("unread"), "language")
        .head(NAMED_LANGUAGES)
    )
    shares = [f"{language_name(code)} {_percent(n, n_texts)}" for code, n in common.iter_rows()]
    if shares and (rest := total - common["unread"].sum()):
        shares.append(f"other or unknown {_percent(rest, n_texts)}")
    posts = "1 post has" if total == 1 else f"{total:,} posts have"
    message = (
        f"{posts} text that {scorer} cannot read, and so NULL sentiment: "
        f"{_percent(total, n_texts)} of the posts"
    )
    if not shares:
        return f"{message}."
    message += f" ({', '.join(shares)})."
    train = "learn a scorer from labelled posts with `ghvae scorer train NAME FILE`"
    if scorer == MULTILINGUAL_MODEL:
        return f"{message} To read them, {train}."
    rescore = f"`ghvae rescore --scorer {MULTILINGUAL_MODEL}{_topic_flags(counts)}`"
    return f"{message} To read them, run {rescore}, or {train}."


def _topic_flags(counts: pl.DataFrame) -> str:
    """Where a few topics hold the unread posts, the others need no slower scorer."""
    topics = counts.group_by("topic").agg(pl.sum("texts", "unread"))
    named = topics.filter(pl.col("unread") > MUCH_UNREAD * pl.col("texts"))["topic"].sort()
    if len(named) > NAMED_TOPICS:
        return ""
    return "".join(f" --topic {shlex.quote(topic)}" for topic in named)


def _percent(count: int, total: int) -> str:
    return f"{count / total:.0%}" if count >= 0.01 * total else "under 1%"
