import shutil
from datetime import date

import polars as pl
import pytest

from ghvae.config import load_settings
from ghvae.flows.runs import running
from ghvae.ingest.forget import Request, forget_posts
from ghvae.ingest.preview import preview_run
from ghvae.readers.options import ReadOptions
from ghvae.segments.frames import segments_and_windows
from ghvae.store.home import Home
from tests.exclusions.spam import RULE, as_file, quiet, spam, two_days_of_spam
from tests.pipeline import configure, query, saved
from tests.report.homes import chatter
from tests.segments.homes import load, rows, tables

EXCLUDED = "select excluded_by, count(*) from posts where excluded_by is not null group by all"


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    load(folder / "clean", quiet(), score=True)
    load(folder / "spammed", pl.concat([quiet(), two_days_of_spam()]), score=True)
    return folder


@pytest.fixture
def spammed(homes, tmp_path):
    return shutil.copytree(homes / "spammed", tmp_path / "home")


def test_a_rule_makes_history_as_if_the_spam_had_never_come_until_it_is_removed(homes, spammed):
    with_spam = tables(spammed)
    assert rows(spammed, "select direction from drift_events") == 2 * [("up",)]  # a word each

    configure(spammed, RULE)
    assert load(spammed, score=True).days_scored == 6
    assert rows(spammed, EXCLUDED) == [("airdrops", 100)]
    assert rows(spammed, "from drift_events") == []
    assert tables(spammed) == tables(homes / "clean")

    configure(spammed, RULE.replace("airdrops", "renamed"))
    assert load(spammed, score=True).days_scored == 0
    assert rows(spammed, EXCLUDED) == [("renamed", 100)]

    configure(spammed, "")
    load(spammed, score=True)
    assert tables(spammed) == with_spam


def test_a_rule_takes_posts_as_they_come_in_a_home_and_in_memory(homes, tmp_path):
    configure(tmp_path, RULE)
    load(tmp_path, quiet())
    load(tmp_path, two_days_of_spam())
    built = ("segments", "windows")
    assert tables(tmp_path, built) == tables(homes / "clean", built)

    with Home(tmp_path).reading() as db:
        frames = segments_and_windows(db.frame("from posts"), load_settings(tmp_path))
    in_memory = [frame.sort("topic", "day")["topic", "day", "n_posts"].rows() for frame in frames]
    assert in_memory == [
        rows(tmp_path, f"select topic, day, n_posts from {name} order by all") for name in built
    ]


def test_a_post_whose_text_was_erased_stays_excluded_unless_its_author_was(spammed, caplog):
    ((author,),) = rows(spammed, "select min(author) from posts where text not like '%http%'")
    configure(spammed, f'{RULE}[[exclude]]\nname = "bots"\nauthors = ["{author}"]')
    with running(spammed, "forget") as run:
        forget_posts(run, Request(text_before=date(2025, 12, 1)))
    assert {rule for rule, _ in rows(spammed, EXCLUDED)} == {"airdrops", "bots"}

    configure(spammed, RULE.replace("airdrops", "renamed") + 'topics = ["Acme"]')
    load(spammed)
    assert rows(spammed, EXCLUDED) == [("airdrops", 100)]
    assert "before 2025-12-01 was erased, so a new or changed rule cannot" in caplog.text
    assert "names the topic 'Acme', which this home lacks. The nearest is 'acme'" in caplog.text


def test_a_topic_whose_posts_are_all_excluded_keeps_its_scorer_and_has_no_results(spammed, ghvae):
    load(spammed, as_file(spam(3, topic="junk")).with_columns(-pl.col("score")), score=True)
    configure(spammed, RULE)
    shown = ghvae("exclude", "--home", spammed).output
    assert "in junk: 50 of 50 posts (100.0%)" in shown
    assert "Events withdrawn: 2" in shown and "Events found" not in shown
    junk = query(spammed, "select scorer, first_day from topics where topic = 'junk'")
    assert junk.rows() == [("column:score", None)]
    assert query(spammed, "from drift_scores where topic = 'junk'").is_empty()


def test_a_dry_run_shows_what_a_rule_would_take_and_writes_nothing(spammed, ghvae):
    manifest = (spammed / "manifest.json").read_bytes()
    tried = ("exclude", "--home", spammed, "--word", "airdrop", "--word", "presale")
    shown = ghvae(*tried, "--dry-run").output
    assert "takes 100 of 1,540 posts (6.5%)" in shown
    assert shown.count("https://example.com/") == 5
    assert shown.endswith(RULE.replace("airdrops", "new"))
    assert "--dry-run" in ghvae(*tried, status=1).output
    assert "nearest is 'acme'" in ghvae(*tried, "--dry-run", "--topic", "acne", status=1).output
    assert (spammed / "manifest.json").read_bytes() == manifest


def test_a_runs_preview_covers_its_files_and_the_home(spammed, tmp_path):
    configure(spammed, RULE)
    file = saved(as_file(spam(36, 10) + chatter(36, 30)), tmp_path / "new.csv")
    lines = preview_run(Home(spammed), load_settings(spammed), [str(file)], ReadOptions())
    assert [line for line in lines if "takes" in line] == [
        "The rule 'airdrops' takes 10 of 40 posts (25.0%)",
        "The rule 'airdrops' takes 100 of 1,540 posts (6.5%)",
    ]
