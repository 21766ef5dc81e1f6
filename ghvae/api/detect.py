"""Drift scores for a table of posts, with no home, Prefect or MLflow."""

import warnings
from collections.abc import Iterator
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ghvae.config import Settings, settings_from
from ghvae.detection.mood.scoring import InForce, score_moods
from ghvae.errors import InputError
from ghvae.ingest.files import reading_context
from ghvae.ingest.stage import local_day
from ghvae.model import weights
from ghvae.model.ghvae import GHVAE
from ghvae.readers.options import ReadOptions
from ghvae.readers.read import read_frame
from ghvae.segments.frames import segments_and_windows
from ghvae.sentiment.masking import names_of
from ghvae.sentiment.scorer import score_posts
from ghvae.sentiment.scorers import default_model

_IDENTITY = ("topic", "id", "created_at")


def detect(frame: Any, model: Any = None, **options: Any) -> pl.DataFrame:
    """Score a Polars, pandas or Arrow table of posts, and return the rows of `drift_scores`.

    They have the mood's columns. `ghvae.monitor` adds surges, events and evidence.

    `model` is a file from a home's `models` folder, its bytes, or what `mlflow.pyfunc.load_model`
    returns. Without one, the pretrained model scores, as in a new home. `options` are settings
    and the keys of a source, such as `false_alarm_rate` and `time_column`; `model_settings` stands
    for `[model]`.

    >>> scores = detect(pl.read_parquet("posts.parquet"))  # doctest: +SKIP
    >>> scores.filter(status="drift")  # doctest: +SKIP
    """
    options["model"] = options.pop("model_settings", {})
    own = {key: value for key, value in options.items() if key in Settings.__struct_fields__}
    settings = settings_from(own)
    reading = settings_from({key: options[key] for key in options.keys() - own}, ReadOptions)
    in_force = InForce(date.min, 1, weights.pretrained(settings.model))
    if model is not None:
        in_force = InForce(date.min, 0, loaded_model(model))
    posts = read_posts(frame, reading, settings)
    segments, windows = segments_and_windows(posts, settings)
    scores, _ = score_moods(
        segments,
        windows,
        pl.DataFrame(),
        [in_force],
        false_alarm_rate=settings.false_alarm_rate,
        min_posts=settings.min_posts,
        holidays=settings.holidays,
    )
    version = pl.col("model_version").replace(0, None)
    return scores.with_columns(version).sort("topic", "day")


def loaded_model(model: Any) -> GHVAE:
    if hasattr(model, "unwrap_python_model"):
        model = model.unwrap_python_model().weights
    if isinstance(model, str | PathLike) and Path(model).is_file():
        model = Path(model).read_bytes()
    if isinstance(model, bytes):
        return weights.from_bytes(model)
    if isinstance(model, GHVAE):
        return model
    raise InputError(
        f"`model` is {str(model)[:100]!r}. Give a file from a home's models folder, or what "
        'mlflow.pyfunc.load_model("models:/ghvae@champion") returns.'
    )


def read_posts(frame: Any, options: ReadOptions, settings: Settings) -> pl.DataFrame:
    """Each post once, with its day and sentiment."""
    return _without_repeats(pl.concat(_posts(frame, options, settings), rechunk=False))


def _posts(frame: Any, options: ReadOptions, settings: Settings) -> Iterator[pl.DataFrame]:
    reading, batches = read_frame(frame, options, reading_context(settings))
    rejected, example, unread = 0, "", 0
    model = default_model(settings, None) if reading.sentiment_from == "text" else None
    for_rules = ("text", "author") if settings.exclude else ()
    for batch in batches:
        posts = batch.posts
        if model:
            scores = score_posts(model, posts, names_of(posts["topic"].unique(), settings))
            posts = posts.with_columns(*scores.select("sentiment", "intensity"))
            unread += scores["sentiment"].null_count()
        if len(batch.rejected):
            rejected += len(batch.rejected)
            example = example or batch.rejected["reason"][0].as_py()
        day = local_day(settings.timezone)
        yield posts.select(*_IDENTITY, day, "sentiment", "intensity", *for_rules)
    if not reading.records:
        raise InputError("The table has no rows.")
    notes = list(reading.warnings)
    notes += [f"{rejected:,} rows are not posts and were left out; the first: {example}"] * (
        rejected > 0
    )
    notes += [f"{unread:,} posts have no text that {settings.scorer} can read."] * (unread > 0)
    for note in notes:
        warnings.warn(note, stacklevel=2)


def _without_repeats(posts: pl.DataFrame) -> pl.DataFrame:
    """Rows without an id are all kept, as those of one file are."""
    hashes = np.sort(posts.select(_IDENTITY).drop_nulls("id").hash_rows().to_numpy())
    if (hashes[1:] == hashes[:-1]).any():
        posts = posts.filter(pl.col("id").is_null() | pl.struct(_IDENTITY).is_first_distinct())
    return posts.drop("id")
