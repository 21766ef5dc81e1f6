import shutil

import polars as pl
import pytest

from ghvae.detection.events import step
from ghvae.detection.events.mark import mark_event
from ghvae.flows.pipeline import update
from ghvae.flows.runs import running
from ghvae.store.home import Home
from tests.pipeline import between, day, query, run_steps, saved, simulated

DAYS, FIRST = 70, 30
FALLS = {
    "long": range(FIRST, FIRST + 12),
    "lasting": range(FIRST, DAYS),
    "easing": range(DAYS - 4, DAYS - 1),
    "fresh": range(DAYS - 2, DAYS),
    "twice": (FIRST, FIRST + 1, FIRST + 10, FIRST + 11, FIRST + 12),
}
POSTS = pl.concat(
    simulated(DAYS, [topic], shifts=dict.fromkeys(days, -0.5), seed=seed)
    for seed, (topic, days) in enumerate(FALLS.items())
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    run_steps(home, saved(POSTS, home / "posts.csv"))
    return home


def events(home, topic):
    """Those that reach the planted days; chance may raise one before."""
    found = f"from drift_events where topic = '{topic}' and latest_day >= '{day(FALLS[topic][0])}'"
    return query(home, f"{found} and kind != 'trend' order by started_on").to_dicts()


@pytest.mark.parametrize(
    ("topic", "state", "ended_on"),
    [
        ("long", "recovered", day(FIRST + 11)),
        ("lasting", "new_normal", day(FIRST + 27)),
        ("easing", "recovering", None),
        ("fresh", "open", None),
    ],
)
def test_a_fall_is_one_event_whose_state_is_judged_against_the_level_before(
    home, topic, state, ended_on
):
    (event,) = events(home, topic)
    assert (event["direction"], event["state"], event["ended_on"]) == ("down", state, ended_on)


def test_the_summary_leads_with_the_title_and_gives_means_that_segments_confirm(home):
    (event,) = events(home, "long")
    before, during = (
        between(POSTS.filter(topic="long"), *days)["score"].mean() for days in ((2, 29), (30, 41))
    )
    assert (event["mean_before"], event["mean_during"]) == pytest.approx((before, during), abs=1e-5)
    assert event["summary"].startswith(
        "Sentiment fell. From 2024-01-31 to 2024-02-11 there were 360 posts against 360 expected"
    )
    assert event["summary"].endswith(f"mean sentiment fell from {before:+.2f} to {during:+.2f}.")


def test_an_earlier_event_is_no_part_of_the_level_before(home):
    first, second = events(home, "twice")
    assert second["mean_before"] == pytest.approx(first["mean_before"], abs=0.02)


@pytest.mark.parametrize("mark", ["false-alarm", "real"])
def test_marking_an_event_scores_no_day_of_another(home, tmp_path, mark):
    copy = shutil.copytree(home, tmp_path / "home")
    first, second = events(home, "twice")
    with running(copy, "mark") as run:
        mark_event(run, first["event_id"], mark)
        update(run)
    with Home(copy).reading() as db:
        assert db.frame(
            "from drift_events where event_id = ?", [second["event_id"]]
        ).to_dicts() == [second]
    assert run.days_scored == 0


def test_words_that_were_erased_are_written_again_under_the_same_id(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "home")
    with Home(copy).writing() as db:
        db.update("drift_events", {"title": "null", "summary": "null"}, "true")
        db.delete("drift_evidence", "true")
    run_steps(copy)
    assert query(copy, "from drift_events order by all").equals(
        query(home, "from drift_events order by all")
    )


@pytest.mark.parametrize(
    ("spans", "judged_from", "first"),
    [
        ([(10, 40, "Titled"), (20, 22, None)], 500, 10),
        ([(10, 21, "Titled")], 22 + step.BACKDATED.days, 10),
        ([(10, 21, "Titled")], 100, 100 - step.BACKDATED.days),
    ],
    ids=["around an untitled one", "before its return", "long over"],
)
def test_an_event_is_found_again_with_whatever_rests_on_it(tmp_path, spans, judged_from, first):
    rows = [
        {"event_id": str(began), "topic": "a", "kind": "shift", "title": title}
        | {"started_on": day(began), "detected_on": day(began), "ended_on": day(ended)}
        for began, ended, title in spans
    ]
    with Home(tmp_path).writing() as db:
        db.upsert("drift_events", rows)
        judged = pl.DataFrame({"topic": ["a"], "start": [day(judged_from)]})
        assert step._reach(db, judged).rows() == [("a", day(first))]
