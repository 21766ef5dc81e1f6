import json

import polars as pl
import pytest

from ghvae import monitor
from ghvae.flows import runs
from ghvae.ingest.rescore import rescore_posts
from tests.pipeline import configure, day
from tests.themes.reviews import (
    ADS,
    CRASH,
    LOGIN,
    PRAISE,
    changing,
    load,
    read,
    said,
    sizes,
    themes,
    usual,
)


@pytest.fixture
def home(tmp_path, word_encoder):
    return load(tmp_path / "home", usual(range(10)))


@pytest.fixture
def rows(ghvae, home):
    return lambda *words: json.loads(ghvae(*words, "--home", home, "--format", "json").stdout)


def test_complaints_are_listed_largest_first_with_their_cost_in_stars(rows):
    ads, login = rows("themes", "list", "app")

    assert (ads["title"], ads["n_posts"], ads["share"]) == (ADS, 20, 0.2)
    assert ads["cost_in_stars"] == pytest.approx(32 / 8 - 36 / 10)
    assert login["typical_post"].startswith(LOGIN)
    days = ("--since", day(2), "--until", day(4))
    assert [row["n_posts"] for row in rows("themes", "list", "app", *days)] == [6, 3]
    assert [row["title"] for row in rows("themes", "list", "app", "--kind", "praise")] == [PRAISE]


def test_corrections_last_and_can_be_taken_back(ghvae, home, rows, monkeypatch):
    ads, login, praise = (themes(home)[title]["theme_id"] for title in (ADS, LOGIN, PRAISE))

    # Scoring and publishing are tested elsewhere, and would take most of the time.
    monkeypatch.setattr(runs, "command", lambda home, name: changing(home))

    def correct(*words, status=0):
        return ghvae("themes", *words, "--home", home, status=status).output

    assert "Would merge" in correct("merge", login, ads, "--dry-run")
    correct("rename", ads, " Ads;\tit's --all ")
    correct("merge", login, ads)
    correct("mute", praise)
    load(home, usual([10]))
    with changing(home) as run:
        rescore_posts(run, [], None)

    assert sizes(home) == {"Ads; it's --all": 33, PRAISE: 55}
    assert themes(home)["Ads; it's --all"]["merged"] == [login]
    assert rows("themes", "list", "app", "--kind", "praise") == []
    assert f"was merged into {ads}" in correct("merge", ads, login, status=1)
    assert "itself" in correct("merge", ads, ads, status=1)
    assert "1 to 80 characters" in correct("rename", ads, "x" * 81, status=1)
    assert f"The nearest is '{ads}'" in correct("mute", ads[:6], status=1)

    correct("rename", ads)
    correct("unmerge", login)
    correct("unmute", praise)
    assert sizes(home) == {ADS: 22, LOGIN: 11, PRAISE: 55}
    assert not read(home, "from themes where muted or renamed").height


def test_search_finds_words_without_the_encoder_and_never_an_excluded_post(ghvae, home, rows):
    load(home, said(CRASH, [10], 1, text="Error E-1043 (again)") + said(CRASH, [10], 3))

    assert rows("search", "e-1043 (again")[0]["text"] == "Error E-1043 (again)"
    assert len(rows("search", "loud adverts", "--topic", "app", "--since", day(8))) == 4
    configure(home, 'encoder = "off"\n[[exclude]]\nname = "x"\nwords = ["casting"]')
    load(home)
    assert [row["text"][:25] for row in rows("search", "ADVERT", "--limit", 3)] == [ADS] * 3
    assert rows("search", "casting") == []
    assert "waits for the encoder" in ghvae("search", "x", "--home", home).stderr
    assert "1 to 1,000" in ghvae("search", " ", "--home", home, status=1).stderr


def test_releases_are_listed_newest_first(ghvae, home, rows):
    assert "no column such as `version`" in ghvae("releases", "app", "--home", home).stderr
    columns = {"osVersion": "Android 14"}
    load(home, usual(range(10, 15), appVersion="1.9", **columns))
    load(
        home,
        usual(range(15, 20), appVersion="1.10", **columns)
        + said(CRASH, range(15, 20), 3, appVersion="1.10"),
    )

    assert [(row["version"], row["verdict"], row["title"]) for row in rows("releases", "app")] == [
        ("1.10", "worse", CRASH),
        ("1.9", "too_few", None),
    ]


def test_a_notebook_has_themes_releases_and_search(word_encoder):
    posts = usual(range(5), version="1") + usual(range(5, 10), version="2")
    results = monitor(pl.DataFrame(posts))

    assert results.themes("app", since=str(day(1)))["title", "n_posts"].rows() == [
        (ADS, 18),
        (LOGIN, 9),
    ]
    assert results.releases("app")["version", "verdict"].rows() == [("2", "same"), ("1", "too_few")]
    assert results.search("log into account", limit=1)["text"].item().startswith(LOGIN)
