import numpy as np
import pytest

from ghvae.detection import budget
from tests.detection.surge.streams import alarmed, per_topic_year, quiet

SHARE = budget.surge_rate(budget.DEFAULT_ALARMS) * budget.DAYS_A_YEAR


def test_the_signals_share_the_budget():
    assert (budget.mood_rate(5) + budget.surge_rate(5)) * budget.DAYS_A_YEAR == pytest.approx(5)


@pytest.mark.parametrize("per_day", [2, 100, 100_000])
def test_quiet_counts_stay_within_the_surges_share(per_day):
    stream = quiet(np.random.default_rng(per_day), 60, 365, per_day)
    chance = 2 * np.sqrt(SHARE / 60)  # two standard errors of a rate from 60 topic-years
    assert per_topic_year(alarmed(*stream)) <= SHARE + chance


def test_a_larger_budget_is_used():
    stream = quiet(np.random.default_rng(0), 20, 365, 100)
    share = budget.surge_rate(30) * budget.DAYS_A_YEAR
    assert share / 3 < per_topic_year(alarmed(*stream, alarms_per_year=30)) < 1.2 * share
