"""Read labelled posts, and compare scorers on them."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.progress import progress
from ghvae.readers.batch import Context
from ghvae.readers.options import ReadOptions
from ghvae.readers.paths import expand
from ghvae.readers.read import read_file
from ghvae.sentiment.accuracy import Accuracy, accuracy, as_labels
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.masking import names_of
from ghvae.sentiment.own import versions
from ghvae.sentiment.scorer import score_posts
from ghvae.sentiment.scorers import OWN, VADER, Scoring, load_model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checked:
    scoring: Scoring
    accuracy: Accuracy
    posts_per_second: float | None = None


def labelled_posts(paths: Sequence[str], options: ReadOptions, settings: Settings) -> pl.DataFrame:
    """`topic`, `text` and a `label` of -1, 0 or 1. Files are read as by `run`, but need no time."""
    context = Context(
        settings.timezone, max_topics=settings.max_topics, needs_time=False, needs_details=False
    )
    frames = []
    for path in expand(paths):
        reading, batches = read_file(path, options, context)
        if reading.sentiment_from == "text":
            raise InputError(
                f"{path.name} has no column of labels or ratings that could be found. Name it "
                "with --label-column, or with --score-column and --score-range."
            )
        found, rejected = [], []
        for batch in batches:
            found.append(batch.posts.select("id", "topic", "text", "sentiment"))
            rejected += batch.rejected["reason"].to_pylist()
        posts = pl.concat(found).drop_nulls(["text", "sentiment"]) if found else pl.DataFrame()
        if posts.is_empty():
            raise InputError(
                f"{path.name} has no post with both text and a label. Check --text-column and "
                f"--label-column.{f' A row was rejected: {rejected[0]}' if rejected else ''}"
            )
        for warning in reading.warnings:
            log.warning("%s: %s", path.name, warning)
        roles = {role: reading.mapping.get(role) for role in ("text", "sentiment")}
        read_as = ", ".join(f"{role} from {origin}" for role, origin in roles.items() if origin)
        log.info(f"{path.name}: {len(posts):,} labelled posts; {read_as}")
        if left_out := reading.records - len(posts):
            why = f", or are rejected (the first: {rejected[0]})" if rejected else ""
            log.warning(f"{path.name}: {left_out:,} rows lack text or a label{why}.")
        frames.append(posts)
    posts = pl.concat(frames)
    posts = posts.filter(pl.col("id").is_null() | pl.struct("id", "text").is_first_distinct())
    return posts.select("topic", "text", label=as_labels(posts["sentiment"]))


def known_scorers(home: Path, settings: Settings) -> list[str]:
    return list(dict.fromkeys([settings.scorer, VADER, *(OWN + n for n in versions.names(home))]))


def check_scoring(
    scoring: Scoring, posts: pl.DataFrame, home: Path, settings: Settings, embedder: Embedder
) -> Checked:
    model = load_model(scoring, home, embedder)
    names = names_of(posts["topic"].unique(), settings)
    score_posts(model, posts.head(1), names)  # what loads on first use is no part of the speed
    with progress(scoring.name, len(posts)) as advance:
        start = time.perf_counter()
        scored = posts.select("label").hstack(score_posts(model, posts, names, advance))
        speed = len(posts) / (time.perf_counter() - start)
    return Checked(scoring, accuracy(scored, probabilistic=scoring.name != VADER), speed)
