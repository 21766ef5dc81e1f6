"""The tests of words and clusters, on simulated posts with simulated vectors."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from ghvae.detection import budget
from ghvae.detection.breakout.neighbours import score_clusters
from ghvae.detection.breakout.posts import FEWEST_DAYS, MOST_DAYS, RECENT_DAYS, baseline_starts
from ghvae.detection.breakout.terms import score_terms
from tests.detection.breakout.streams import MIDNIGHT, added, as_read, hourly, ordinary
from tests.detection.surge.streams import alarmed, per_topic_year

ONSET = MIDNIGHT + timedelta(days=30, hours=8)
USUAL = ordinary("a", 31, 60)
CLEAR = 12  # a score that alarms without the counts; ordinary days reach 3


def best(wave, **columns):
    """The highest score of a term and of a cluster, among the added posts."""
    is_added = pl.col("id").str.starts_with("added")
    columns = {
        name: pl.when(is_added).then(value).otherwise(usual)
        for name, (value, usual) in columns.items()
    }
    posts = as_read(pl.concat([USUAL, wave]).with_columns(**columns))
    rows = posts.rows.select(is_added.arg_true()).to_series().cast(pl.Int64).implode()
    return [
        found.filter(pl.col("row").is_in(rows))["score"].max() or 0
        for found in (score_terms(posts), score_clusters(posts))
    ]


def test_one_complaint_in_many_wordings_is_found_by_its_neighbours():
    by_words, by_meaning = best(added("a", ONSET, 12, 12))
    assert by_words < CLEAR / 2 and by_meaning > CLEAR


def test_the_same_posts_count_for_little_from_one_author_or_in_a_muted_theme():
    wave = added("a", ONSET, 12, 12, "cannot login")
    assert min(best(wave)) > CLEAR
    assert max(best(wave, author=(pl.lit("one"), "id"))) < CLEAR / 2
    # The theme misses a third of them, as themes do.
    most = pl.col("id").str.extract(r"(\d+)").cast(int) % 3 > 0
    assert max(best(wave, muted=(most, False))) < CLEAR / 2


def test_near_copies_count_once():
    template = "Earn coins quickly with our secret trading system, join today friend "
    wave = added("a", ONSET, 12, 40).with_columns(text=template + pl.col("text").str.tail(5))
    assert max(best(wave)) < CLEAR / 2


def test_no_later_post_changes_a_score():
    wave = pl.concat([USUAL, added("a", ONSET, 12, 12, "cannot login")])
    early = wave.filter(pl.col("created_at") < ONSET + timedelta(hours=5))
    whole, cut = (score_terms(as_read(posts)).sort("row") for posts in (wave, early))
    assert whole.filter(pl.col("row") < len(early)).equals(cut)


@pytest.mark.parametrize(("per_day", "days"), [(5, MOST_DAYS), (250, 20), (10_000, FEWEST_DAYS)])
def test_a_busy_topic_has_a_short_baseline(per_day, days):
    assert baseline_starts(np.full(200, per_day))[-1] == 199 - RECENT_DAYS - days


@pytest.mark.parametrize(("per_day", "topics"), [(5, 4), (100, 2)])
def test_quiet_topics_with_text_stay_within_the_budget(per_day, topics):
    """At ten times the default, so that a few topics say something."""
    streams = [hourly(ordinary(f"t{topic}", 200, per_day), 200) for topic in range(topics)]
    arrays = map(np.concatenate, zip(*streams, strict=True))
    share = budget.surge_rate(30) * budget.DAYS_A_YEAR
    assert share / 4 < per_topic_year(alarmed(*arrays, alarms_per_year=30)) < 30
