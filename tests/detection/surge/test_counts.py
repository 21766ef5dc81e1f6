import numpy as np

from tests.detection.surge.streams import alarmed, quiet


def test_posts_that_turn_negative_alarm_within_hours_though_no_more_come():
    random = np.random.default_rng(0)
    posts, negative = quiet(random, 50, 60, 1000, variation=0.15)
    negative[:, -1] += random.binomial(posts[:, -1] - negative[:, -1], 0.6)
    by_noon = alarmed(posts, negative)[:, -1, :12].any(axis=1)
    assert by_noon.mean() >= 0.6


def test_a_source_of_calm_posts_that_stops_is_no_surge():
    posts, negative = quiet(np.random.default_rng(0), 50, 60, 1000)
    posts[:, :-3] *= 4
    assert alarmed(posts, negative)[:, -3:].any(axis=(1, 2)).mean() <= 0.1
