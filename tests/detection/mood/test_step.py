import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control

from tests.pipeline import between, configure, day, query, run_steps, saved, simulated

SLIDE = {at: -0.3 * (at - 30) / 182 for at in range(30, 210)}
POSTS = pl.concat([simulated(210, "a", shifts=SLIDE), simulated(210, "b", seed=1)])
TRENDS = "from drift_events where kind = 'trend'"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Half a year, then a month more, with which comes a late post of the other topic."""
    home = tmp_path_factory.mktemp("sliding")
    configure(home, 'holidays = "US"')
    run_steps(home, saved(between(POSTS, 0, 174), home / "first.parquet"))
    query(home, TRENDS).write_parquet(home / "trends.parquet")
    late = between(POSTS, 170, 170).filter(topic="b")[:1].with_columns(id=pl.lit("x"), score=-1.0)
    run_steps(
        home, saved(pl.concat([between(POSTS, 175, 209), late]), home / "more.parquet"), report=True
    )
    return home


def test_a_slide_is_one_event_that_keeps_its_id_as_it_grows(home):
    (before,), (after,) = (
        frame.to_dicts()
        for frame in (pl.read_parquet(home / "trends.parquet"), query(home, TRENDS))
    )
    assert (after["event_id"], after["topic"]) == (before["event_id"], "a")
    assert (after["direction"], after["ended_on"]) == ("down", None)
    assert before["size"] - 0.02 > after["size"] == pytest.approx(-0.29, abs=0.05)


def test_q_values_cover_a_days_topics_though_only_one_was_scored_again(home):
    days = query(home, f"from drift_scores where day between '{day(168)}' and '{day(176)}'")
    for _, topics in days.group_by("day"):
        np.testing.assert_allclose(topics["q_value"], false_discovery_control(topics["p_value"]))


def test_the_setting_names_the_holidays(home):
    found = query(home, "select distinct day from drift_scores where calendar = 'holiday'")
    assert day(185) in found["day"] and day(184) not in found["day"]  # the Fourth of July
