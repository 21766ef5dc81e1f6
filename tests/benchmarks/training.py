"""Training reads each day's sums, so its time should not depend on the number of posts."""

import numpy as np

from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.training.challenge import challenge
from ghvae.training.examples import HomeDays
from tests.benchmarks.measure import seconds, show
from tests.detection.mood.streams import Recipe, on, simulate, tables

TOPICS, DAYS, VOLUME, ROUNDS = 40, 112, 200, 3


def main():
    rng, settings = np.random.default_rng(0), ModelSettings()
    histories = [
        HomeDays(*tables([simulate(rng, Recipe(volume, days=DAYS)) for _ in range(TOPICS)]), 5)
        for volume in (VOLUME, 1000 * VOLUME)
    ]
    times = [
        [seconds(challenge, home, on(DAYS), GHVAE(settings), settings) for home in histories]
        for _ in range(ROUNDS)
    ]
    usual, large = np.min(times, axis=0)
    show("Training at 1,000 times the posts a day", large / usual, f"{large:.2f} s, {usual:.2f} s")


if __name__ == "__main__":
    main()
