import pytest

from ghvae.detection.events.describe import surge_direction


@pytest.mark.parametrize(
    ("signal", "negative", "change", "direction"),
    [
        ("negative", 200, -0.3, "down"),
        ("negative", 100, 0.01, "down"),
        ("negative", 60, -0.01, "down"),
        ("negative", 60, 0.01, "busy"),
        ("volume", 100, 0.01, "busy"),
        ("negative", 60, 0.3, "up"),
    ],
)
def test_a_surge_is_a_fall_unless_nothing_got_worse(signal, negative, change, direction):
    usual = {"expected_posts": 100, "expected_negative": 20, "standard_error": 0.02}
    surge = {"posts_during": 400, "negative_during": negative, "mean_change": change}
    surge |= {"mean_during": 0.4 + change, "signals": [signal]}
    assert surge_direction(usual | surge) == direction


def test_a_flood_of_complaints_that_are_milder_than_the_usual_ones_is_no_rise():
    surge = {"signals": ["negative"], "mean_during": -0.4, "mean_change": 0.3}
    assert surge_direction(surge | {"standard_error": 0.02}) == "down"
