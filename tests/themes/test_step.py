import pytest

from ghvae.ingest.forget import Request, forget_posts
from ghvae.ingest.topics import rename_topic
from ghvae.ingest.undo import undo_import
from ghvae.themes import clusters, placing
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

pytestmark = pytest.mark.usefixtures("word_encoder")

FOLLOW = '[[follow]]\ntitle = "Mine"\n'


def test_themes_hold_their_posts_with_titles_counts_and_trends(tmp_path):
    posts = usual(range(40)) + said(CRASH, [38], 5) + said(LOGIN, range(30, 40), 3)
    home = load(tmp_path / "home", posts + said("Gift cards never arrive here", [38], 4))

    found = read(home, "select title, n_posts, mean_sentiment, trend from themes order by 2")
    assert found.rows() == [
        (CRASH, 5, -1, "new"),
        (LOGIN, 70, -1, "growing"),
        (ADS, 80, -0.5, "steady"),
        (PRAISE, 200, 1, "steady"),
    ]
    placed = read(home, "select post_id, title from post_themes join themes using (theme_id)")
    assert placed["post_id"].str.extract("(.*):").equals(placed["title"])
    days = read(home, "from theme_days").filter(theme_id=themes(home)[LOGIN]["theme_id"])
    assert days.filter(day=day(30))["n_posts", "expected_posts"].row(0) == (4, 1.3)


def test_small_loads_give_what_one_backfill_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "RECENT_POSTS", 50)
    posts = sorted(usual(range(14)) + said(CRASH, range(8, 12), 2), key=lambda p: p["created_at"])
    for start in range(0, len(posts), 41):
        load(tmp_path / "steps", posts[start : start + 41])
    monkeypatch.setattr(placing, "BATCH", 100)
    load(tmp_path / "once", posts)

    assert CRASH in themes(tmp_path / "once")
    for table in ("post_themes", "theme_days", "themes"):
        once, steps = (read(tmp_path / h, f"from {table} order by all") for h in ("once", "steps"))
        assert once.to_dicts() == steps.to_dicts()


def test_earlier_posts_and_a_new_name_move_nothing_and_a_quiet_run_writes_nothing(tmp_path):
    configure(home := tmp_path / "home", f'{FOLLOW}words = ["adverts"]')
    before = read(load(home, usual(range(10, 20))), "select post_id, theme_id from post_themes")
    load(home, usual(range(10)))
    with changing(home) as run:
        rename_topic(run, "app", "other")

    assert set(before.rows()) < set(read(home, "select post_id, theme_id from post_themes").rows())
    assert sizes(home) == {ADS: 40, LOGIN: 20, PRAISE: 100, "Mine": 40}
    manifest = (load(home) / "manifest.json").read_bytes()
    assert (load(home) / "manifest.json").read_bytes() == manifest


def test_a_few_copies_are_no_theme(tmp_path):
    home = load(tmp_path / "home", usual(range(6)) + said(CRASH, [5], 12, text=CRASH))

    assert sizes(home).keys() == {ADS, LOGIN, PRAISE}


def test_a_full_topic_retires_its_quietest_theme(tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "MAX_THEMES", 3)
    home = load(tmp_path / "home", usual(range(8)) + said(CRASH, [9], 6))
    load(home, usual([10]))

    assert sizes(home) == {ADS: 18, LOGIN: 8, PRAISE: 45, CRASH: 6}


def test_excluded_posts_leave_their_themes_and_come_back(tmp_path):
    home = load(tmp_path / "home", usual(range(10)))
    before = themes(home)
    configure(home, '[[exclude]]\nname = "ads"\nwords = ["adverts"]')

    assert themes(load(home)) == {title: before[title] for title in (LOGIN, PRAISE)}
    assert ADS not in read(home, "from theme_titles")["title"]
    configure(home, "")
    assert sizes(load(home)) == {ADS: 20, LOGIN: 10, PRAISE: 50}


def test_undo_takes_back_an_imports_themes(tmp_path):
    home = load(tmp_path / "home", usual(range(10)))
    before = themes(home)
    assert CRASH in themes(load(home, usual([10]) + said(CRASH, [10], 8)))
    with changing(home) as run:
        undo_import(run, "2")

    assert themes(home) == before


def test_a_title_goes_with_the_post_that_it_quotes_and_no_other_changes(tmp_path):
    posts = [post | {"text": post["text"].replace(".", "")} for post in usual(range(10))]
    home = load(tmp_path / "home", posts)
    before = {row["theme_id"]: row["title"] for row in themes(home).values()}
    quote = read(home, "from theme_titles order by title").row(0, named=True)
    with changing(home) as run:
        forget_posts(run, Request(ids=[quote["post_id"]]))

    after = {row["theme_id"]: row["title"] for row in themes(home).values()}
    retitled = after.pop(quote["theme_id"])
    assert retitled.startswith(LOGIN) and retitled != before.pop(quote["theme_id"])
    assert after == before


def test_erasing_old_text_keeps_the_themes_that_go_on(tmp_path):
    home = load(tmp_path / "home", usual(range(20)) + said(CRASH, [3], 8))
    ids = {title: row["theme_id"] for title, row in themes(home).items() if title != CRASH}
    with changing(home) as run:
        forget_posts(run, Request(text_before=day(10)))
    load(home, usual([20]))

    assert {title: row["theme_id"] for title, row in themes(home).items()} == ids
    assert sizes(home) == {ADS: 22, LOGIN: 11, PRAISE: 55}


def test_a_followed_theme_counts_the_whole_past_and_goes_with_its_setting(tmp_path):
    home = load(tmp_path / "home", usual(range(10)))
    configure(home, f'{FOLLOW}words = ["ADVERTS", "advert"]\nlike = ["cannot log into account"]')
    mine = themes(load(home))["Mine"]

    assert (mine["n_posts"], mine["first_seen"], mine["followed"]) == (30, day(0), True)
    assert sizes(load(home, usual([10])))["Mine"] == 33
    configure(home, "")
    assert sizes(load(home)) == {ADS: 22, LOGIN: 11, PRAISE: 55}
    assert mine["theme_id"] not in read(home, "from post_themes")["theme_id"]


def test_without_the_encoder_themes_wait_and_followed_words_go_on(tmp_path, ghvae):
    configure(home := tmp_path / "home", f'encoder = "off"\n{FOLLOW}words = ["adverts"]')

    assert sizes(load(home, usual(range(10)))) == {"Mine": 20}
    assert "wait for the encoder" in ghvae("themes", "list", "app", "--home", home).stderr
    configure(home, "")
    assert sizes(load(home)) == {ADS: 20, LOGIN: 10, PRAISE: 50}
