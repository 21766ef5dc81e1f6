import numpy as np
import polars as pl
import pytest

from ghvae.themes.releases import verdicts
from ghvae.themes.tables import VERSION_DAYS
from tests.pipeline import day

COMPLAINTS = pl.DataFrame({"theme_id": list("abcdefgh"), "title": list("ABCDEFGH")})


def judged(mean=lambda version, number: 0, share=lambda version, number: 0.03, seed=0):
    """The rows of versions 1 to 4, each the newest for ten days. `share` is of the theme A."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(40):
        newest = number // 10 + 1
        for version, n in ((newest, 40), (newest - 1, 15)):
            scores = rng.normal(mean(version, number), 0.7, n)
            key = ("app", day(number), str(version))
            rows.append((*key, None, n, n, scores.sum(), scores @ scores))
            for theme in COMPLAINTS["theme_id"]:
                posts = rng.binomial(n, share(version, number) if theme == "a" else 0.03)
                rows.append((*key, theme, int(posts), 0, 0, 0))
    days = pl.DataFrame(rows, VERSION_DAYS.polars(), orient="row")
    return {row["version"]: row for row in verdicts(days, COMPLAINTS)}


def changed(rows):
    return {version: row["verdict"] for version, row in rows.items() if row["verdict"] != "same"}


def test_a_fall_of_the_mean_is_worse_and_its_fix_is_better():
    rows = judged(mean=lambda version, number: -0.4 * (version == 2))

    assert changed(rows) == {"2": "worse", "3": "better"}
    assert rows["2"]["change"] == pytest.approx(-0.4, abs=0.12)


def test_a_complaint_that_rose_is_worse_at_an_ordinary_mean():
    rows = judged(share=lambda version, number: 0.12 if version == 3 else 0.03)

    assert changed(rows) == {"3": "worse"}
    assert rows["3"]["title"] == "A"
    assert rows["3"]["theme_posts"] > 2 * rows["3"]["expected_posts"]


def test_what_befell_all_users_is_blamed_on_no_version():
    def outage(number):
        return 20 <= number < 28

    assert not changed(judged(lambda v, n: -0.6 * outage(n), lambda v, n: 0.03 + 0.3 * outage(n)))


def test_the_habits_of_late_updaters_are_blamed_on_no_version():
    rows = judged(mean=lambda version, number: 0.4 * (version <= number // 10))

    assert [rows[version]["verdict"] for version in "123"] == ["same"] * 3


def test_chance_seldom_gives_a_verdict():
    assert sum(len(changed(judged(seed=seed))) for seed in range(20)) <= 2  # of 100 versions
