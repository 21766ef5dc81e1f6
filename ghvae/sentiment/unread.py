"""Say which languages a scorer left unread, and what would read them."""

import logging
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from ghvae import sql
from ghvae.sentiment.language import ENGLISH, language_name
from ghvae.sentiment.scorers import MULTILINGUAL
from ghvae.store.session import Session, scan

log = logging.getLogger(__name__)

NAMED_LANGUAGES, NAMED_TOPICS = 4, 3
# Of a topic's posts. Any English stream has a few in other languages, which need no new scorer.
SOME_UNREAD, MUCH_UNREAD = 0.01, 0.1


def warn_of_unread_text(
    db: Session, parts: Sequence[Path], topics: Collection[str] | None = None
) -> None:
    if not parts:
        return
    db.execute(f"create or replace temp view scored as from {scan(parts)}")
    counts = db.frame(sql.relation("sentiment/unread"))
    if topics is not None:
        counts = counts.filter(pl.col("topic").is_in(list(topics)))
    if empty := counts["without_text"].sum():
        log.warning(f"{empty:,} posts have no text, and are kept with NULL sentiment.")
    for (scorer,), own in counts.group_by("scorer", maintain_order=True):
        if own["unread"].sum():
            log.warning("%s", describe_unread(scorer, own))


def describe_unread(scorer: str, counts: pl.DataFrame) -> str:
    """`counts` has a row a `topic` and `language`: its posts with `texts`, and those `unread`."""
    n_texts, total = counts.select(pl.sum("texts", "unread")).row(0)
    common = (
        counts.filter(pl.col("language") != ENGLISH, pl.col("unread") > 0)
        .group_by("language")
        .agg(pl.sum("unread"))
        .sort(-pl.col("unread"), "language")
        .head(NAMED_LANGUAGES)
        .filter((pl.int_range(pl.len()) == 0) | (pl.col("unread") >= 0.01 * n_texts))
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
    topics = _topics(counts, MUCH_UNREAD) or _topics(counts, SOME_UNREAD)
    if not topics or scorer == MULTILINGUAL:
        return message
    rescore = ["ghvae", "rescore", "--scorer", MULTILINGUAL]
    if len(topics) <= NAMED_TOPICS:
        rescore += [word for topic in topics for word in ("--topic", topic)]
    return f"{message} To read them, run `{shlex.join(rescore)}`."


def _topics(counts: pl.DataFrame, unread_share: float) -> list[str]:
    topics = counts.group_by("topic").agg(pl.sum("texts", "unread"))
    return sorted(topics.filter(pl.col("unread") >= unread_share * pl.col("texts"))["topic"])


def _percent(count: int, total: int) -> str:
    return f"{count / total:.0%}" if count >= 0.01 * total else "under 1%"
