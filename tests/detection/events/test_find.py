from types import SimpleNamespace

import polars as pl

from ghvae.detection.events import find
from ghvae.detection.signal import FINDINGS
from tests.pipeline import between, day, query, run_steps, saved, simulated

TEXTS = {"login": ("I cannot log in any more", 1), "offline": ("The offline mode is superb", 5)}


def test_findings_about_two_things_are_two_events_each_told_from_its_own_posts(
    tmp_path, monkeypatch
):
    usual = simulated(30, per_day=12).select(
        "id", "created_at", "topic", text=pl.lit("A fine app"), rating=4, app_version=pl.lit("1.0")
    )
    about = {
        thing: between(usual, 29, 29)[:6].with_columns(
            id=thing + pl.col("id"),
            text=f"{text}. Ticket " + pl.col("id"),
            rating=rating,
            app_version=pl.Series(["2.0"] * 5 + ["1.0"]),
        )
        for thing, (text, rating) in TEXTS.items()
    }
    found = [
        {"topic": "a", "kind": "surge", "signals": ["theme"], "p_value": 1e-5, "posts_about": 6}
        | dict.fromkeys(("started_on", "detected_on", "latest_day"), day(29))
        | {"about": thing, "post_ids": posts["id"].to_list(), "expected_about": 0.2}
        for thing, posts in about.items()
    ]
    signal = SimpleNamespace(findings=lambda db, reach: pl.DataFrame(found, FINDINGS))
    monkeypatch.setattr(find, "SIGNALS", (signal,))
    run_steps(tmp_path, saved(pl.concat([usual, *about.values()]), tmp_path / "posts.parquet"))

    complaint, praise = query(tmp_path, "from drift_events order by direction").to_dicts()
    assert complaint["summary"] == (
        "I cannot log in any more. Since 2024-01-30 there have been 6 posts about this against 0.2 "
        "expected, 83% of them in version 2.0; they average 1.0 stars, against 4.0 for the topic "
        "before."
    )
    assert (complaint["state"], complaint["severity"]) == ("open", 5.8)
    assert (praise["title"], praise["direction"]) == ("The offline mode is superb", "up")
