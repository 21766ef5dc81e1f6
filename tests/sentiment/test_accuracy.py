import polars as pl
import pytest

from ghvae.sentiment.accuracy import accuracy, as_labels

# The second is neutral if these are probabilities (0.25, 0.7, 0.05), and negative by a cut-off.
POSTS = pl.DataFrame(
    [(-1, -0.8, 0.9), (-1, -0.2, 0.3), (-1, None, None), (0, 0.0, 0.0), (1, -0.6, 0.6)],
    schema=["label", "sentiment", "intensity"],
    orient="row",
)


def test_recall_is_the_mean_over_classes_and_unread_is_wrong():
    found = accuracy(POSTS, probabilistic=True)
    assert found.macro_recall == pytest.approx((1 / 3 + 1 + 0) / 3)
    assert found.sign_recall == pytest.approx((2 / 3 + 0) / 2)
    assert found.unread_share == 0.2
    assert found.confusion["negative"] == {"negative": 1, "neutral": 1, "positive": 0, "unread": 1}
    assert accuracy(POSTS, probabilistic=False).macro_recall == pytest.approx((2 / 3 + 1) / 3)


def test_without_neutral_labels_the_sign_decides():
    assert accuracy(POSTS.filter(pl.col("label") != 0), True).macro_recall == pytest.approx(1 / 3)


def test_the_middle_of_a_scale_is_neutral():
    of_ten = (pl.Series(range(1, 11)) - 5.5) / 4.5
    assert as_labels(of_ten).to_list() == [-1] * 4 + [0] * 2 + [1] * 4
