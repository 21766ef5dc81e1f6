from datetime import date, timedelta

import polars as pl
import pytest

import ghvae
from ghvae.drift.mood.events import find_events
from ghvae.evaluation.simulate import BRANDS, DAYS, demo_posts
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings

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


def test_every_planted_event_is_found(posts):
    events = find_events(ghvae.detect(posts, GHVAE(ModelSettings())))
    for brand in BRANDS:
        for planted in brand.events:
            first = LAST - timedelta(planted.days_ago)
            prompt = pl.col("detected_on").is_between(first, first + timedelta(planted.ramp_days))
            assert len(events.filter(prompt, topic=brand.name)) >= 1, (brand.name, planted.causes)
    assert {"spike", "polarisation"} <= set(events["kind"])
    assert len(events) <= 12
