"""Simulated posts with text. A post is about one of many subjects, and has some of its words."""

from datetime import UTC, datetime, time, timedelta
from itertools import product

import numpy as np
import polars as pl

from ghvae.detection.breakout import reading
from ghvae.detection.breakout.posts import Posts, baseline_starts
from ghvae.detection.breakout.step import groups_of
from tests.detection.surge.streams import quiet
from tests.pipeline import START, day

MIDNIGHT = datetime.combine(START, time(), UTC)
WORDS = np.array(list(map("".join, product("bdfgklmnprtvz", "aiou", "bdklmnrt", "aiou", "kmnt"))))
SUBJECTS, OWN_WORDS = 40, 30
_MEANINGS = np.random.default_rng(0).normal(size=(SUBJECTS + 1, 32)).astype(np.float32)
NEW_SUBJECT = SUBJECTS


def ordinary(topic, days, per_day, variation=0.15, negative_share=None, seed=0):
    """Posts with `score`, `text` and `subject`. A subject's share varies as the volume does."""
    random = np.random.default_rng([seed, *topic.encode()])
    counts, negative = (one.ravel() for one in quiet(random, 1, days, per_day, variation))
    hours = np.repeat(np.arange(len(counts)), counts)
    share = negative_share or (negative / counts.clip(1))[hours]
    weights = random.lognormal(0, variation, (days, SUBJECTS)) / np.arange(2, SUBJECTS + 2)
    bounds = (weights / weights.sum(axis=1, keepdims=True)).cumsum(axis=1)[hours // 24]
    subjects = (random.random((len(hours), 1)) > bounds[:, :-1]).sum(axis=1)
    scores = np.where(random.random(len(hours)) < share, -0.6, 0.5)
    return posts(topic, random, hours, scores, subjects)


def added(topic, start, hours, number, says="", score=-0.6, name="added"):
    """Posts on a new subject, spread over some hours. Each `says` that, and other words."""
    random = np.random.default_rng(list((topic + name).encode()))
    at = (start - MIDNIGHT) // timedelta(hours=1) + np.arange(number) * hours // number
    found = posts(topic, random, at, np.full(number, score), np.full(number, NEW_SUBJECT), own=0)
    return found.with_columns(id=name + pl.col("id"), text=f"{says}. " + pl.col("text"))


def posts(topic, random, hours, scores, subjects, own=3):
    size = len(hours)
    common = (len(WORDS) ** random.random((size, 6))).astype(int) - 1  # Zipf's law
    of_subject = 1000 + OWN_WORDS * subjects[:, None] + OWN_WORDS ** random.random((size, own))
    words = WORDS[np.hstack([of_subject.astype(int), common]) * 1009 % len(WORDS)]
    micros = ((hours + random.random(size)) * 3600e6).astype(int)
    return pl.DataFrame({"words": words, "micros": micros, "subject": subjects}).select(
        id=pl.format("{}{}", pl.lit(topic), pl.int_range(pl.len())),
        created_at=MIDNIGHT + pl.duration(microseconds="micros"),
        topic=pl.lit(topic),
        text=pl.col("words").arr.join(" "),
        score=pl.Series((scores + random.normal(0, 0.15, size)).clip(-1, 1).round(3)),
        subject="subject",
    )


def vectors(subjects, random):
    """What an encoder would give: near for posts on one subject, whatever their words."""
    found = _MEANINGS[subjects] + 0.6 * random.standard_normal((len(subjects), 32), np.float32)
    return found / np.linalg.norm(found, axis=1, keepdims=True)


def as_read(posts):
    """One topic's posts, drawn as a home's are and with vectors, for judging all their days."""
    random = np.random.default_rng(0)
    at = pl.col("created_at")
    place = pl.int_range(1, pl.len() + 1).over("day", "hour")
    rows = (
        posts.sort(at)
        .with_columns(day=at.dt.date(), hour=at.dt.hour(), seconds=at.dt.epoch("s"))
        .with_columns(draw=place * pl.Series(random.random(len(posts))), place=place)
        .filter(pl.col("draw") < reading.READ_WHOLE)
        .with_columns(
            sentiment="score",
            is_embedded=True,
            language=pl.lit("en"),
            author=pl.col("author") if "author" in posts else "id",
            theme_ids=pl.lit([], pl.List(pl.String)),
            muted=pl.col("muted") if "muted" in posts else False,
            weight=(pl.col("place") / reading.READ_WHOLE).clip(1),
            is_anchor=pl.col("draw") < reading.ANCHORS,
        )
    )
    starts = baseline_starts(np.bincount(_hours(posts) // 24))
    baselines = {day(number): day(int(start)) for number, start in enumerate(starts)}
    return Posts.of(rows, vectors(rows["subject"].to_numpy(), random), baselines)


def hourly(posts, days):
    """The posts, the negative ones and the text's highest score: each [1, days, 24]."""
    hours = _hours(posts)
    size = days * 24
    groups = groups_of(as_read(posts))
    text = np.zeros(size)
    at = (groups["seconds"].to_numpy() - int(MIDNIGHT.timestamp())) // 3600
    np.maximum.at(text, at, groups["score"].to_numpy())
    counts = (np.bincount(hours, weights, size) for weights in (None, posts["score"] < -0.05))
    return [array.reshape(1, -1, 24) for array in (*counts, text)]


def _hours(posts):
    return (posts["created_at"] - MIDNIGHT).dt.total_hours().to_numpy()
