from ghvae.detection.events import merge
from ghvae.detection.events.history import History
from ghvae.detection.events.identity import identified
from ghvae.detection.events.recovery import follow_changes
from tests.pipeline import day


def finding(kind, first, last, direction="down", about=None, posts="abc"):
    return {
        **{"topic": "a", "kind": kind, "direction": direction, "p_value": 0.001, "lasted": False},
        **dict.fromkeys(("started_on", "detected_on", "alarmed_at"), day(first)),
        **dict.fromkeys(("ended_on", "latest_day", "sure_through"), day(last)),
        "signals": ["theme" if about else "negative" if kind == "surge" else "mood"],
        **{"about": about, "theme_id": about, "title": None, "post_ids": about and list(posts)},
    }


def events(*findings):
    findings = sorted(findings, key=lambda one: one["alarmed_at"])
    changes = follow_changes([one for one in findings if not one["about"]], History())
    return merge.incidents([one for one in findings if one["about"]], changes)


def test_a_surge_joins_the_changes_of_mood_that_it_touches():
    (event,) = events(finding("spike", 2, 2), finding("surge", 1, 5), finding("shift", 6, 9))
    assert (event["kind"], event["started_on"], event["ended_on"]) == ("spike", day(1), day(9))
    assert event["signals"] == ["mood", "negative"]


def test_a_mood_that_follows_days_later_leaves_the_event_a_surge():
    (event,) = events(finding("surge", 1, 5), finding("spike", 4, 4))
    assert (event["kind"], event["signals"]) == ("surge", ["mood", "negative"])


def test_a_rise_a_trend_a_silence_and_a_later_change_stay_apart():
    others = finding("spike", 2, 2, "up"), finding("trend", 0, 90), finding("spike", 7, 7)
    assert len(events(finding("surge", 1, 5), finding("silence", 5, 6, "quiet"), *others)) == 5


def test_a_problem_that_begins_during_another_is_an_event_of_its_own():
    login = finding("surge", 1, 9, about="login")
    casting = finding("surge", 5, 8, about="casting", posts="xyz")
    first, second = events(casting, finding("surge", 1, 9), finding("spike", 1, 2), login)
    assert (first["theme_id"], first["signals"]) == ("login", ["mood", "negative", "theme"])
    assert (second["theme_id"], second["started_on"]) == ("casting", day(5))


def test_a_problem_that_begins_days_into_a_surge_did_not_cause_it():
    found = events(finding("surge", 1, 9), finding("surge", 5, 8, about="casting"))
    assert [event["theme_id"] for event in found] == [None, "casting"]


def test_two_names_for_the_same_posts_are_one_event():
    word = finding("surge", 2, 3, about="password", posts="bcd") | {"theme_id": None}
    (event,) = events(finding("surge", 1, 3, about="login"), word)
    assert event["theme_id"] == "login"


def test_an_event_keeps_its_id_when_it_begins_earlier_and_a_new_one_takes_none_in_use():
    (stored,) = identified([finding("spike", 3, 4)], [], set())
    taken = {stored["event_id"]}
    (grown,) = identified([finding("surge", 2, 4)], [stored], taken)
    (other,) = identified([finding("trend", 3, 4)], [stored], taken)
    assert grown["event_id"] == stored["event_id"] != other["event_id"]


def test_two_events_of_one_day_keep_their_own_ids():
    def both():
        return [finding("surge", 1, 3, about=theme) for theme in ("login", "casting")]

    stored = identified(both(), [], set())
    again = identified(both()[::-1], stored, set())
    assert [event["event_id"] for event in again] == [event["event_id"] for event in stored[::-1]]
