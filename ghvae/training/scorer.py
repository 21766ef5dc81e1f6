"""Learn a scorer from labelled posts, and compare scorers on them."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ghvae.config import Settings
from ghvae.errors import GhvaeError, InputError, TrackingError
from ghvae.progress import progress
from ghvae.readers.batch import Context
from ghvae.readers.options import ReadOptions
from ghvae.readers.paths import expand
from ghvae.readers.read import read_file
from ghvae.sentiment.accuracy import Accuracy, accuracy, as_labels
from ghvae.sentiment.own import versions
from ghvae.sentiment.scorers import OWN, VADER, Scoring, load_scorer, newest
from ghvae.store.checksums import checksum
from ghvae.store.files import write_atomically
from ghvae.store.home import Home

log = logging.getLogger(__name__)

COMPARED_POSTS = 5_000  # held-out posts in training's report, which a slow scorer must read too
POSTS_PER_ROUND = 10_000


@dataclass(frozen=True)
class Checked:
    scoring: Scoring
    accuracy: Accuracy
    posts_per_second: float | None = None


def labelled_posts(paths: Sequence[str], options: ReadOptions, settings: Settings) -> pl.DataFrame:
    """`text`, and a `label` of -1, 0 or 1. Files are read as `run` reads them, but need no time."""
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
            found.append(batch.posts.select("id", "text", "sentiment"))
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
    return posts.select("text", label=as_labels(posts["sentiment"]))


def known_scorers(home: Path, settings: Settings) -> list[str]:
    return list(dict.fromkeys([settings.scorer, VADER, *(OWN + n for n in versions.names(home))]))


def check_scoring(scoring: Scoring, posts: pl.DataFrame, home: Path) -> Checked:
    with load_scorer(scoring, home) as scorer, progress(scoring.name, len(posts)) as advance:
        scorer.read(posts["text"].head(1))  # what loads on first use is no part of the speed
        start, scores = time.perf_counter(), []
        for some in posts.iter_slices(POSTS_PER_ROUND):
            scores.append(scorer.read(some["text"]))
            advance(len(some))
        speed = len(posts) / (time.perf_counter() - start)
    scored = posts.select("label").hstack(pl.concat(scores))
    return Checked(scoring, accuracy(scored, probabilistic=scoring.name != VADER), speed)


def train_scorer(
    home: Home, settings: Settings, name: str, posts: pl.DataFrame, encoder: str | None
) -> list[Checked]:
    """Keep a new version of own:NAME. Return it and the current scorer, on held-out posts."""
    from ghvae.sentiment.own import saving, training

    with progress("Training the scorer", 1) as advance:
        trained = training.train(posts, encoder, advance)
    compared = trained.held_out.sample(min(len(trained.held_out), COMPARED_POSTS), seed=0)
    current = _current(home.path, settings, compared)
    content = saving.to_bytes(trained.model)
    with home.writing() as db:
        # The home counts too, so that a deleted version's number is never given to another.
        last = db.state.setdefault("own_scorers", {})
        last[name] = max([last.get(name, 0), *versions.versions(home.path, name)]) + 1
        path = versions.path(home.path, name, last[name])
        write_atomically(path, content)
        db.state.setdefault("files", {})[path.relative_to(home.path).as_posix()] = checksum(path)
    own = Checked(Scoring(OWN + name, str(last[name])), accuracy(compared, probabilistic=True))

    from ghvae.tracking.scorer_training import log_scorer_training

    try:
        with home.locked():
            log_scorer_training(
                home.path,
                own.scoring,
                path,
                params={
                    "posts": len(trained.held_out),
                    "languages": " ".join(trained.model.about.languages),
                    "encoder": encoder,
                    "current_scorer": current[0].scoring if current else None,
                },
                held_out=own.accuracy,
                current=current[0].accuracy if current else None,
            )
    except TrackingError as error:
        log.warning("The scorer is kept, but its training is not tracked. %s", error)
    return [own, *current]


def _current(home: Path, settings: Settings, posts: pl.DataFrame) -> list[Checked]:
    """The setting may name the scorer that is yet to be trained; VADER then stands in."""
    for name in dict.fromkeys([settings.scorer, VADER]):
        try:
            return [check_scoring(newest(name, home), posts, home)]
        except GhvaeError as error:
            if not name.startswith(OWN):
                log.warning("It is not compared with %s. %s", name, error)
    return []
