"""What is caught, and how often quiet days are flagged, on simulated streams.

    python -m tests.benchmarks.detection [--seed N] [--streams N] [SUITE ...]
    python -m tests.benchmarks.detection --posts FILE.parquet ...

Beside ghvae run its ablations, two baselines, and river and Evidently where they are installed.
With `--posts`, the ablations are compared by their likelihood of real days instead.
"""

import argparse
import math
import warnings
import zlib
from dataclasses import replace
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import polars as pl

from ghvae.api.detect import read_posts
from ghvae.config import Settings
from ghvae.detection.mood.scoring import InForce, score_moods
from ghvae.evaluation.baselines import THRESHOLDS, baselines
from ghvae.model import weights
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.model.forecast import log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.model.training import train
from ghvae.readers.options import ReadOptions
from ghvae.segments.frames import segments_and_windows
from ghvae.training.challenge import challenge
from ghvae.training.examples import HomeDays, examples
from tests.detection.mood.streams import KINDS, Recipe, on, p_values, simulate, tables

RATE = 0.005
DAYS = 110
OPTIONS = {"false_alarm_rate": RATE, "min_posts": 5}
PEER_STREAMS = 10  # the peers read every post, which is slow
PEER_POSTS = 2000  # a day; larger days are thinned for them


class Suite(NamedTuple):
    recipes: tuple[Recipe, ...]
    changes_on: range = range(60, 90)
    judged_from: int = WINDOW_DAYS


SUITES = {
    "small": Suite((Recipe(20), Recipe(20, "labels"), Recipe(40, "stars"))),
    "large": Suite((Recipe(2000), Recipe(20_000, "labels"), Recipe(200_000))),
    "rhythms": Suite(
        (
            Recipe(500, rhythm=(0, 0, 0, 0, 0.4, 0.4, 0)),
            Recipe(500, rhythm=(0.3, -0.2, 0, 0.4, -0.3, 0.1, -0.1)),
            Recipe(500, rhythm=(-0.15, 0, 0, 0, 0, 0, 0)),
        )
    ),
    "gaps": Suite((Recipe(50, gaps=0.3, surges=0.05, volume_spread=0.8),)),
    "heavy": Suite((Recipe(2000, tail_df=3),)),
    "persistent": Suite((Recipe(2000, persistence=0.8), Recipe(2000, wander=1.0))),
    "thin": Suite((Recipe(20), Recipe(200), Recipe(2000)), range(14, 28), MIN_SEGMENTS),
    "two moods": Suite((Recipe(200, moods=((0.3, 0.55),)), Recipe(2000, moods=((0.2, 0.45),)))),
    # Pretraining has seen nothing like these.
    "unseen": Suite(
        (
            Recipe(500, moods=((0.2, 0.5), (0.1, 1.0))),
            Recipe(500, cycle=(11, 0.12)),
            Recipe(500, cycle=(45, 0.15)),
            Recipe(500, persistence=-0.5),
        )
    ),
}


def ablations():
    single = ModelSettings(mixture=False)
    return {
        "closed form": GHVAE(single),
        "one Gaussian": weights.pretrained(single),
        "mixture": GHVAE(ModelSettings()),
        "pretrained": weights.pretrained(ModelSettings()),
    }


def make_streams(suite, count, rng):
    """A fifth are quiet. Shifts are 2 to 4 ordinary deviations; ramps and spikes 3 to 5."""
    days = min(DAYS, suite.changes_on.stop + 20)
    streams = []
    for number in range(count):
        kind, recipe = KINDS[number % len(KINDS)], suite.recipes[number % len(suite.recipes)]
        size = (rng.uniform(2, 4) + (kind in ("ramp", "spike"))) * (kind != "quiet")
        size *= 1 if kind == "polarisation" else rng.choice([-1, 1])
        day = int(rng.choice(suite.changes_on))
        streams.append(simulate(rng, replace(recipe, days=days), kind, day, size))
    return streams


def detectors(streams, suite):
    """Each detector's name, its evidence as [streams, days], and the threshold it alarms above."""
    segments, days = tables(streams)
    models = {name: [InForce(date.min, 1, model)] for name, model in ablations().items()}
    # Fine-tuned on the days before the first change, if the gate lets it through.
    (shipped,), since = models["pretrained"], suite.changes_on.start
    tuned = challenge(HomeDays(segments, days, 5), on(since - 1), shipped.model, ModelSettings())
    later = [InForce(on(since), 2, tuned.model)] if tuned and tuned.promoted else []
    for name, in_force in (models | {"fine-tuned": [shipped, *later]}).items():
        scores, _ = score_moods(segments, days, pl.DataFrame(), in_force, **OPTIONS)
        yield name, -np.log(p_values(scores)), -math.log(RATE)

    simple = days.join(baselines(segments), on=["topic", "day"], how="left").sort("topic", "day")
    for name, threshold in THRESHOLDS.items():
        yield name, simple[name].to_numpy().reshape(len(streams), -1), threshold
    for package, name, peer in (
        ("river", "river ADWIN", adwin),
        ("evidently", "Evidently", evidently),
    ):
        if find_spec(package):
            yield name, np.array([peer(thinned(s)) for s in streams[:PEER_STREAMS]], float), None


def thinned(stream):
    rng = np.random.default_rng(0)
    return [rng.permutation(stream.posts(day))[:PEER_POSTS] for day in range(len(stream.counts))]


def adwin(days):
    from river.drift import ADWIN

    detector, alarms = ADWIN(), [False] * len(days)
    for day, posts in enumerate(days):
        for post in posts.tolist():
            detector.update(post)
            alarms[day] |= detector.drift_detected
    return alarms


def evidently(days):
    import pandas as pd
    from evidently import Report
    from evidently.metrics import DriftedColumnsCount

    def drifted(day):
        window = np.concatenate(days[max(day - WINDOW_DAYS, 0) : day])
        current, reference = (pd.DataFrame({"sentiment": posts}) for posts in (days[day], window))
        with warnings.catch_warnings(action="ignore"):
            report = Report([DriftedColumnsCount()]).run(current, reference)
        return report.dict()["metrics"][0]["value"]["count"] > 0

    return [
        day >= MIN_SEGMENTS and len(days[day]) >= 5 and drifted(day) for day in range(len(days))
    ]


def verdict(streams, evidence, threshold, judged_from):
    """False alarms, the share caught, and the share caught when 1% of quiet days are flagged.

    A detector without a threshold gives only yes or no, so it has no third figure.
    """
    streams, evidence = streams[: len(evidence)], np.nan_to_num(evidence)
    quiet = np.array([stream.counts.sum(1) >= 5 for stream in streams])
    quiet[:, :judged_from] = False
    for row, stream in zip(quiet, streams, strict=True):
        if stream.due:
            row[stream.day : stream.due.stop + WINDOW_DAYS] = False
    best = np.array([row[s.due].max() for row, s in zip(evidence, streams, strict=True) if s.due])
    limit = threshold or 0.5
    figures = f"{(evidence[quiet] > limit).mean():13.2%} {(best > limit).mean():7.2f}"
    if threshold is None:
        return figures
    return f"{figures} {(best > np.quantile(evidence[quiet], 0.99)).mean():6.2f}"


def likelihoods(files):
    """Of the later half of each topic's days. Fine-tuning reads the earlier half."""
    settings, models = Settings(), ablations()
    posts = (read_posts(pl.read_parquet(f), ReadOptions(topic=f.stem), settings) for f in files)
    home = HomeDays(*segments_and_windows(pl.concat(posts), settings), settings.min_posts)
    with mock.patch.multiple("ghvae.training.examples", HISTORY_DAYS=36_500, MOST_SEGMENTS=10**6):
        found = examples(home, home.windows["day"].max(), models["mixture"], models.values())
    days = pl.DataFrame({"topic": found.topics, "day": found.days})
    late = days.select(pl.col("day") > pl.col("day").median().over("topic"))["day"].to_numpy()
    start = models["pretrained"]
    models["fine-tuned"] = train(start, found.of(start, ~late), ModelSettings())[0]
    each = {name: log_likelihood(m, found.of(m, late)).detach() for name, m in models.items()}
    for name, values in each.items():
        gain = values - each["closed form"]
        print(f"{name:13} {gain.mean():+.3f} ± {gain.std() / len(gain) ** 0.5:.3f} on {len(gain)}")

    # As a home of each topic alone would train, on the days that its gate holds out.
    gains = []
    for name in home.segments["topic"].unique():
        own = HomeDays(*(x.filter(topic=name) for x in (home.segments, home.windows)), 5)
        if tuned := challenge(own, own.windows["day"].max(), start, ModelSettings()):
            gains.append(tuned.heldout_likelihood - tuned.closed_form_likelihood)
    print(
        f"Fine-tuned on each topic: mean {np.mean(gains):+.3f}, median {np.median(gains):+.3f}, "
        f"no worse on {sum(gain >= 0 for gain in gains)} of {len(gains)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--streams", type=int, default=150, help="in each suite")
    parser.add_argument("--posts", nargs="+", type=Path, help="a Parquet file for each topic")
    arguments = parser.parse_args()
    if arguments.posts:
        likelihoods(arguments.posts)
        return
    print(f"{'suite':11}{'detector':17} {'false alarms':>13} {'caught':>7} {'power':>6}")
    for name in arguments.suites or SUITES:
        rng = np.random.default_rng([arguments.seed, zlib.crc32(name.encode())])
        streams = make_streams(SUITES[name], arguments.streams, rng)
        for detector, evidence, threshold in detectors(streams, SUITES[name]):
            figures = verdict(streams, evidence, threshold, SUITES[name].judged_from)
            print(f"{name:11}{detector:17} {figures}", flush=True)


if __name__ == "__main__":
    main()
