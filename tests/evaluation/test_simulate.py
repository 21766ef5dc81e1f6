from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from ghvae.evaluation.simulate import BRANDS, DAYS, SURGE_BRAND, SURGE_LENGTH, demo_posts
from tests.pipeline import query, run_steps, saved

LAST = date(2025, 6, 30)


@pytest.fixture(scope="module")
def posts():
    return demo_posts(LAST)


def test_the_posts_are_seeded_and_end_on_the_day_asked_for(posts):
    assert posts.equals(demo_posts(LAST))
    days = posts["created_at"].dt.date()
    assert (days.max(), days.n_unique()) == (LAST, DAYS)
    assert posts["id"].is_unique().all() and len(posts) < 60_000
    assert posts["text"].n_unique() > 0.8 * len(posts)


def test_every_planted_event_is_found_and_so_is_todays_surge(tmp_path):
    now = datetime.now(UTC)
    last = now.date() - timedelta(1)
    run_steps(tmp_path, saved(demo_posts(last, now=now), tmp_path / "posts.parquet"))
    events = query(tmp_path, "from drift_events")
    for brand in BRANDS:
        for planted in brand.events:
            first = last - timedelta(planted.days_ago)
            prompt = pl.col("detected_on").is_between(first, first + timedelta(planted.ramp_days))
            assert len(events.filter(prompt, topic=brand.name)) >= 1, (brand.name, planted.causes)
    assert {"spike", "polarisation"} <= set(events["kind"])
    assert len(events) <= 12
    today = events.filter(pl.col("alarmed_at") > now - SURGE_LENGTH, topic=SURGE_BRAND.name)
    assert today["direction"].to_list() == ["down"]
