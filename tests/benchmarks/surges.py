"""Surges on simulated counts: `python -m tests.benchmarks.surges`."""

import numpy as np

from ghvae.detection import budget
from tests.detection.surge.streams import alarmed, per_topic_year, quiet

TOPICS, DAYS = 100, 730
VOLUMES = (2, 10, 100, 1_000, 100_000)
KINDS = {
    "Steady: days vary by 10%": {"variation": 0.1},
    "Days vary by 25%": {"variation": 0.25},
    "Days vary by 50%": {"variation": 0.5},
    "Days vary by 25%, in runs": {"variation": 0.25, "memory": 0.7},
}
FACTOR = 3


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def caught(random, per_day):
    """The share of topics that alarm in a day with added negative posts, and the median hour."""
    posts, negative = quiet(random, 3 * TOPICS, 90, per_day)
    usual = negative.mean(axis=(1, 2))[:, None]
    added = random.poisson((FACTOR - 1) * usual, (len(posts), 24))
    posts[:, -1] += added
    negative[:, -1] += added
    hours = alarmed(posts, negative)[:, -1]
    found = hours.any(axis=1)
    delay = f", {np.median(hours[found].argmax(axis=1) + 1):.0f} h" if found.any() else ""
    return f"{found.mean():.0%}{delay}"


if __name__ == "__main__":
    share = budget.surge_rate(budget.DEFAULT_ALARMS) * budget.DAYS_A_YEAR
    print(f"False surges a topic-year; their share of the budget is {share:.1f}\n")
    row("Posts a day", *(f"{volume:,}" for volume in VOLUMES))
    row(*["---"] * (len(VOLUMES) + 1))
    random = np.random.default_rng(0)
    for name, kind in KINDS.items():
        streams = (quiet(random, TOPICS, DAYS, volume, **kind) for volume in VOLUMES)
        row(name, *(f"{per_topic_year(alarmed(*stream)):.1f}" for stream in streams))
    row(f"Caught: {FACTOR} times the negative posts", *(caught(random, v) for v in VOLUMES))
