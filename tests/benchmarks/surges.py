"""The hourly verdict on simulated topics: `python -m tests.benchmarks.surges`."""

import numpy as np

from ghvae.detection import budget
from ghvae.detection.surge import calibration, verdict
from tests.detection.breakout.streams import hourly, ordinary
from tests.detection.surge.streams import WARM_UP_DAYS, alarmed, judged, per_topic_year, quiet

TOPICS, DAYS = 60, 365
VOLUMES = (2, 10, 100, 1_000, 100_000)
KINDS = {
    "Days vary by 10%": {"variation": 0.1},
    "Days vary by 25%": {"variation": 0.25},
    "Days vary by 50%": {"variation": 0.5},
    "Days vary by 25%, in runs": {"variation": 0.25, "memory": 0.7},
}
WITH_TEXT = {5: (30, 365), 100: (15, 365), 10_000: (3, 120)}  # by posts a day: topics and days
FACTOR = 3


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def caught(random, per_day, days):
    """The share of topics that alarm on days with added negative posts, and the median hour."""
    posts, negative = quiet(random, 5 * TOPICS, 90, per_day)
    usual = negative.mean(axis=(1, 2), keepdims=True)
    added = random.poisson((FACTOR - 1) * usual, (len(posts), days, 24))
    posts[:, -days:] += added
    negative[:, -days:] += added
    hours = alarmed(posts, negative)[:, -days:].reshape(len(posts), -1)
    found = hours.any(axis=1)
    delay = f", {np.median(hours[found].argmax(axis=1) + 1):.0f} h" if found.any() else ""
    return f"{found.mean():.0%}{delay}"


def on_counts():
    row("Posts a day", *(f"{volume:,}" for volume in VOLUMES))
    row(*["---"] * (len(VOLUMES) + 1))
    random = np.random.default_rng(0)
    for name, kind in KINDS.items():
        streams = (quiet(random, TOPICS, DAYS, volume, **kind) for volume in VOLUMES)
        row(name, *(f"{per_topic_year(alarmed(*stream)):.1f}" for stream in streams))
    for days in (1, 3):
        name = f"Caught: {FACTOR} times the negative posts for {24 * days} h"
        row(name, *(caught(random, volume, days) for volume in VOLUMES))


def with_text():
    row("Posts a day, with text", "Topic-years", "False alarms", "Peaks: counts", "Peaks: text")
    row(*["---"] * 5)
    for volume, (topics, days) in WITH_TEXT.items():
        streams = [hourly(ordinary(f"t{topic}", days, volume), days) for topic in range(topics)]
        arrays = list(map(np.concatenate, zip(*streams, strict=True)))
        found = judged(*arrays)
        peaks = (
            str(np.nanquantile(own, [reference.quantile, calibration.HIGH]).round(1))
            for own, reference in (
                (found.count_peak, verdict.COUNTS),
                (found.text_peak, verdict.TEXT),
            )
        )
        years = topics * (days - WARM_UP_DAYS) / budget.DAYS_A_YEAR
        row(f"{volume:,}", f"{years:.1f}", f"{per_topic_year(alarmed(*arrays)):.1f}", *peaks)


if __name__ == "__main__":
    share = budget.surge_rate(budget.DEFAULT_ALARMS) * budget.DAYS_A_YEAR
    print(f"False alarms a topic-year; the hourly verdict's share of the budget is {share:.1f}\n")
    on_counts()
    print()
    with_text()
