from datetime import UTC, date, datetime, timedelta

import polars as pl

from ghvae.evaluation.simulate import DAYS, SCRIPT, SURGE_LENGTH, demo_posts
from tests.pipeline import query, run_steps, saved

LAST = date(2025, 6, 30)


def test_the_posts_are_seeded_varied_and_end_on_the_day_asked_for():
    posts = demo_posts(LAST)

    assert posts.equals(demo_posts(LAST))
    days = posts["created_at"].dt.date()
    assert (days.max(), days.n_unique()) == (LAST, DAYS)
    assert posts["id"].is_unique().all() and len(posts) < 4_000
    assert posts["text"].n_unique() > 0.5 * len(posts)
    assert not posts["text"].str.contains("[{|}]").any()


def test_what_was_planted_is_found_without_the_encoder(tmp_path):
    now = datetime.now(UTC)
    last = now.date() - timedelta(1)
    run_steps(tmp_path, saved(demo_posts(last, now=now), tmp_path / "posts.parquet"))
    events = query(tmp_path, "from drift_events order by started_on")

    outage = events.filter(topic="Quillon Air").row(0, named=True)
    began = last - timedelta(SCRIPT.brands["Quillon Air"].subjects["check-in"].days_ago)
    assert (outage["detected_on"], outage["state"]) == (began, "recovered")
    assert "check" in outage["title"].lower()
    assert query(tmp_path, "select version from releases where verdict = 'worse'").item() == "5.3"
    today = events.filter(pl.col("alarmed_at") > now - SURGE_LENGTH, topic="Mossgate Coffee")
    assert today.select("direction", "state").rows() == [("down", "open")]
    assert len(events) <= 6
