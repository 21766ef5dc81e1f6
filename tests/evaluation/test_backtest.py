import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_ind

from ghvae.evaluation.backtest import BacktestError, backtest
from ghvae.evaluation.baselines import baselines
from ghvae.evaluation.planting import CHANGES, plant, shares
from tests.detection.mood.scoring import PRETRAINED, many
from tests.detection.mood.streams import Recipe, on, tables


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setattr("ghvae.evaluation.backtest.TRIALS", 20)


def run(streams, size):
    options = {"size": size, "false_alarm_rate": 0.005, "min_posts": 5}
    return pl.DataFrame(backtest(*tables(streams), PRETRAINED, **options))


def test_the_baselines_are_the_textbook_statistics():
    (stream,) = many(1, Recipe(days=40))
    stream.counts[20] = 0
    window = [stream.posts(day) for day in range(11, 39) if day != 20]
    means, today = np.array([posts.mean() for posts in window]), stream.posts(39)
    rows = baselines(tables([stream])[0])
    _, _, z_score, t_test = rows.row(-1)
    assert z_score == pytest.approx(abs(today.mean() - means.mean()) / means.std(ddof=1))
    welch = ttest_ind(today, np.concatenate(window), equal_var=False)
    assert t_test == pytest.approx(abs(welch.statistic), rel=0.01)
    assert rows["day"][0] == on(7)


@pytest.mark.parametrize("name", CHANGES)
def test_a_planted_change_has_the_size_that_is_reported(name):
    segments, change = tables(many(1, Recipe(days=60)))[0], CHANGES[name]
    plan = shares(segments, 3).filter(change=name)
    planted = plant(segments.join(plan, on="topic").with_columns(first_day=on(30)), change)
    moved = {
        column: ((planted[column] - segments[column]) / segments["n_scored"]).to_numpy()
        for column in ("sum_polarity", "sum_intensity")
    }
    course = moved["sum_polarity"] * change.sign if change.sign else moved["sum_intensity"]
    assert not course[:30].any() and course[30] > 0 and bool(course[31:].all()) == change.lasts
    assert course[29 + change.days_to_rise] == pytest.approx(plan["amount"].item(), rel=0.2)
    assert change.sign or np.allclose(moved["sum_polarity"], 0)


def test_large_changes_are_caught_and_tiny_ones_are_not():
    streams = many(4, Recipe(2000, days=55))
    large, tiny = (run(streams, size).filter(detector="ghvae") for size in (8, 0.01))
    assert large["change"].to_list() == list(CHANGES)
    assert large["caught"].min() >= 0.9 and tiny["caught"].mean() < 0.15
    assert large["false_alarms"].to_list() == tiny["false_alarms"].to_list()
    late = dict(large["change", "days_late"].rows())
    assert late["fall"] == 0 < late["slow fall"]


def test_the_baselines_are_also_compared_at_equal_false_alarms():
    rows = run(many(4, Recipe(20_000, days=50)), 2).filter(change="one-day fall")
    t_test = rows.filter(pl.col("detector").str.starts_with("t-test")).row(0, named=True)
    assert t_test["false_alarms"] > 0.5 and t_test["caught"] > 0.7
    assert t_test["caught_at_equal_alarms"] < 0.5


def test_two_labels_cannot_polarise():
    assert "polarisation" not in run(many(1, Recipe(100, "two labels", 40)), 3)["change"]


@pytest.mark.parametrize("days", [3, 12])
def test_a_short_history_is_refused_with_the_mend(days):
    with pytest.raises(BacktestError, match="Load more history"):
        run(many(1, Recipe(days=days)), 3)
