import random
import re
import tomllib
from datetime import UTC, datetime
from tempfile import TemporaryDirectory

import polars as pl
import pytest

from ghvae.evidence import step as explain
from ghvae.evidence.step import explain_events
from ghvae.store.catalog import TABLES
from ghvae.store.home import Home
from tests.report.homes import WORDS, calm, chatter, day, event

SPAM = "Boycott this company and tell all your friends what they did to us, join at club {}"


def evidence(posts, *events, scores=(), themes=None):
    """`themes` has the posts of each title."""
    with TemporaryDirectory() as folder, Home(folder).writing() as db:
        db.upsert("posts", posts)
        db.upsert("drift_scores", scores)
        for title, own in (themes or {}).items():
            theme = {"theme_id": f"id of {title}", "topic": "acme"}
            db.upsert("themes", [theme | {"title": title, "muted": title == "Muted"}])
            db.upsert("post_themes", [p | theme | {"post_id": p["id"], "fit": 0.8} for p in own])
        return explain_events(db, pl.DataFrame(events or [event(28, 28)]))


def rows(found, kind):
    return found.filter(kind=kind).to_dicts()


def verdict(found):
    (row,) = rows(found, "verdict")
    return row["item"]


def risen(found):
    return [row["item"] for row in rows(found, "term") if row["during"] > row["before"]]


def test_a_change_of_mood_is_explained_by_its_term_and_its_posts():
    angry = chatter(28, 60, mood=-0.6, extra="battery fire")
    found = evidence(calm(29) + angry)

    assert found.columns == TABLES["drift_evidence"].names
    assert verdict(found).startswith("Broad change")
    term = rows(found, "term")[0]
    assert (term["item"], term["before"], term["during"]) == ("battery fire", 0, 0.6)
    assert term["sentiment"] == pytest.approx(sum(p["sentiment"] for p in angry) / 60, abs=1e-4)
    examples = {row["post_id"]: row["item"] for row in rows(found, "post")}
    assert len(examples) == 5
    assert examples.items() <= {post["id"]: post["text"] for post in angry}.items()


def test_the_distribution_and_the_means_count_every_post():
    posts = calm(sentiment=0.3) + chatter(28, 3000, sentiment=-1.0) + chatter(28, 1000, sentiment=0)
    found = evidence(posts)

    assert found.filter(kind="distribution").select("item", "before", "during").rows() == [
        ("very negative", 0, 0.75),
        ("negative", 0, 0),
        ("neutral", 0, 0.25),
        ("positive", 1, 0),
        ("very positive", 0, 0),
    ]
    assert found.filter(kind="overall").select("item", "before", "during").rows() == [
        ("mean sentiment", 0.3, -0.75),
        ("mean intensity", 0.3, 0.75),
        ("posts a day", 40, 4000),
    ]


def test_chance_puts_few_terms_on_the_list():
    topics = [f"topic{n}" for n in range(6)]
    posts = [p for t in topics for p in calm(n=20, topic=t) + chatter(28, 60, t, mood=-0.3)]
    found = evidence(posts, *(event(28, 28, topic) for topic in topics))

    assert len(rows(found, "verdict")) == len(topics)
    assert len(rows(found, "term")) <= 1


def test_a_term_that_vanished_has_fallen():
    found = evidence(calm(extra="free shipping") + chatter(28, 40, mood=-0.2))

    fallen = found.filter(pl.col("during") < pl.col("before"), kind="term")
    assert fallen.select("item", "before", "during").rows() == [("free shipping", 1, 0)]


def test_a_term_that_a_surge_only_thinned_out_has_not_fallen():
    posts = calm(29, extra="free shipping") + chatter(28, 400, mood=-0.5, extra="outage")

    assert [row["item"] for row in rows(evidence(posts), "term")] == ["outage"]


def test_terms_are_found_in_a_script_without_spaces():
    def chinese(number, n, mood, extra=""):
        rng = random.Random(f"{number}{extra}")
        characters = [chr(code) for code in range(0x5500, 0x5700)]
        return [
            post
            | {"text": "".join([*rng.sample(characters, 8), extra, *rng.sample(characters, 8)])}
            for post in chatter(number, n, mood=mood)
        ]

    posts = [p for n in range(29) for p in chinese(n, 30, 0.3)] + chinese(28, 30, -0.6, "电池起火")

    assert risen(evidence(posts)) == ["电池起火"]


def test_links_and_mentions_are_not_terms():
    extra = "@support https://example.com/status outage"

    assert risen(evidence(calm(29) + chatter(28, 40, mood=-0.6, extra=extra))) == ["outage"]


def test_near_copies_from_many_accounts_are_a_possible_campaign():
    spam = [p | {"text": SPAM.format(WORDS[n])} for n, p in enumerate(chatter(28, 40, mood=-0.8))]
    found = evidence(calm(29) + spam)

    assert verdict(found).startswith("Possible campaign: near-copies of 1 post make 50% of the")
    assert rows(found, "verdict")[0]["of_change"] > 0.9
    assert [row["item"][:7] for row in rows(found, "post")] == ["Boycott"]


@pytest.mark.parametrize(
    ("wordings", "expected"), [(10, "Possible campaign"), (60, "(Mostly a b|B)road change")]
)
def test_many_small_groups_of_like_wording_are_no_campaign(wordings, expected):
    alike = [
        copy | {"text": original["text"]}
        for n, original in enumerate(chatter(28, wordings, extra="outage"))
        for copy in chatter(28, 300 // wordings, mood=-0.6, extra=str(n))
    ]

    assert re.match(expected, verdict(evidence(calm(29, n=100) + alike)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("the outage goes on and on", "Broad change"), (SPAM, "Partly a few voices")],
    ids=["what the crowd says", "something else"],
)
def test_copies_within_a_broad_complaint_are_a_few_voices_only_with_words_of_their_own(
    text, expected
):
    crowd = chatter(28, 60, mood=-0.6, extra="outage")
    found = evidence(calm(29, 20) + crowd + chatter(28, 30, mood=-0.6, text=text), surge(28, 28))

    assert verdict(found).startswith(expected)


def test_many_customers_who_each_write_thrice_are_not_a_few_voices():
    threads = [p for n in range(20) for p in chatter(28, 3, mood=-0.6, author=f"customer{n}")]
    found = evidence(calm(29, 20) + threads + chatter(28, 100, mood=-0.6), surge(28, 28))

    assert verdict(found).startswith("Mostly a broad change: 5 authors")


def test_a_word_that_is_in_every_post_stays_out_of_the_terms():
    posts = calm(29, extra="acme") + chatter(28, 40, mood=-0.6, extra="acme battery")

    assert risen(evidence(posts))[0] == "battery"


def test_reposts_are_not_called_a_campaign():
    copies = chatter(28, 20, sentiment=-0.8, text="RT @news: " + SPAM)
    others = [p | {"text": "RT @News: " + p["text"]} for p in chatter(28, 20, sentiment=-0.8)]
    found = evidence(calm(29) + copies + others)

    assert verdict(found).startswith("Mostly reposts: reposts of 1 account make 50% of the posts")


def test_a_small_part_of_the_change_is_not_passed_over():
    posts = calm(sentiment=0.3) + chatter(28, 90, sentiment=0.0)
    found = evidence(posts + chatter(28, 10, sentiment=-0.6, author="bot"))

    assert verdict(found) == (
        "Mostly a broad change: 1 author makes 10% of the posts and 17% of the change."
    )


def test_a_verdict_says_when_authors_could_not_be_checked():
    found = evidence(calm(author=None) + chatter(28, 40, mood=-0.5, author=None))

    assert verdict(found).endswith("from near-copies (the posts name no authors).")


def test_terms_that_pull_the_way_of_the_change_come_first():
    day_of = chatter(28, 60, mood=0.5, extra="giveaway") + chatter(
        28, 40, mood=-0.9, extra="outage"
    )

    assert risen(evidence(calm() + day_of))[:2] == ["outage", "giveaway"]


@pytest.mark.parametrize(
    ("authors", "each_a_day", "others", "days"),
    [(2, 15, 40, 1), (40, 10, 1200, 1), (5, 2, 40, 5)],
    ids=["two loud accounts", "a net of accounts on a busy day", "a slow drip"],
)
def test_a_few_authors_in_their_own_words_are_a_possible_campaign(
    authors, each_a_day, others, days
):
    posts = calm()
    for number in range(28, 28 + days):
        posts += chatter(number, others)
        for bot in range(authors):
            posts += chatter(number, each_a_day, mood=-0.8, author=f"bot{bot}")
    found = evidence(posts, event(28, 27 + days))

    assert verdict(found).startswith(f"Possible campaign: {authors} authors make")


def test_a_bot_that_posts_every_day_is_not_blamed():
    bot = calm(29, n=10, author="bot", text=SPAM, sentiment=-0.9)
    found = evidence(calm() + bot + chatter(28, 40, mood=-0.3))

    assert verdict(found).startswith("Broad change")
    assert [row["during"] for row in rows(found, "campaign")] == [0, 0]


def test_polarisation_shows_both_camps():
    camps = chatter(28, 30, mood=0.9, extra="love") + chatter(28, 30, mood=-0.9, extra="hate")
    found = evidence(calm(mood=0) + camps, event(28, 28, kind="polarisation"))

    assert {row["sentiment"] > 0 for row in rows(found, "post")} == {True, False}
    assert set(risen(found)) == {"love", "hate"}


def test_an_incident_is_explained_again_when_it_repeats():
    incidents = [p for n in (23, 28) for p in chatter(n, 400, mood=-0.6, extra="outage")]
    found = evidence(calm(29) + incidents)

    assert risen(found) == ["outage"]
    assert rows(found, "overall")[0]["before"] > 0.2


def test_a_return_to_the_old_level_is_compared_with_the_new_normal():
    shifted = [post for number in range(20, 28) for post in chatter(number, 40, sentiment=-0.5)]
    window = {"topic": "acme", "day": day(28), "members": [day(n) for n in range(20, 28)]}
    found = evidence(calm(20) + shifted + chatter(28, 40), scores=[window])

    assert rows(found, "overall")[0]["before"] == -0.5


def test_posts_without_text_give_a_smaller_explanation():
    bare = {"text": None, "author": None}
    found = evidence(calm(**bare) + chatter(28, 40, mood=-0.5, **bare))

    assert set(found["kind"]) == {"distribution", "overall"}


def test_authors_without_text_still_give_a_verdict():
    found = evidence(calm(29, text=None) + chatter(28, 40, mood=-0.8, text=None, author="bot"))

    assert verdict(found).startswith("Possible campaign: 1 author makes 50% of the posts")
    assert not rows(found, "post")


@pytest.mark.parametrize("text", ["", "https://example.com", "🔥", "…", "0", "a " * 600], ids=len)
@pytest.mark.parametrize("text_before", [True, False])
def test_odd_texts_give_finite_evidence(text, text_before):
    before = calm(n=5) if text_before else calm(n=5, text=None)
    found = evidence(before + chatter(28, 5, mood=-0.5, text=text))

    assert rows(found, "verdict")
    assert found.select(pl.all_horizontal(pl.col(pl.Float64).is_finite().all())).item()


def test_an_event_whose_posts_were_forgotten_has_no_evidence():
    assert evidence(calm()).is_empty()


def test_evidence_depends_on_neither_the_order_of_posts_nor_on_other_events(monkeypatch):
    monkeypatch.setattr(explain, "BEFORE_SAMPLE", 560)
    monkeypatch.setattr(explain, "EVENT_SAMPLE", 200)
    posts = calm(29, n=25) + chatter(28, 250, mood=-0.5, extra="outage")
    alone = evidence(posts)
    monkeypatch.setattr(explain, "_SAMPLE_ROWS", 100)
    together = evidence(posts[::-1], event(28, 28), event(20, 20))

    assert together.filter(event_id="acme-28").equals(alone)
    assert together["event_id"].n_unique() == 2


def test_evidence_does_not_look_past_the_event():
    posts = calm(29) + chatter(28, 40, mood=-0.5, extra="outage")
    later = chatter(29, 200, mood=-0.9, extra="lawsuit")

    assert evidence(posts + later).equals(evidence(posts))


def surge(first, last, **changes):
    return event(first, last, **{"kind": "surge"} | changes)


def test_a_surge_that_leaves_the_mean_alone_names_the_added_posts():
    added = chatter(28, 60, mood=-0.3, extra="login outage") + chatter(28, 30, mood=0.9)
    found = evidence(calm(29, mood=0.1) + added, surge(28, 28))

    assert rows(found, "overall")[0]["during"] == pytest.approx(0.1, abs=0.05)
    assert risen(found) == ["login outage"]
    assert all("login outage" in row["item"] for row in rows(found, "post"))
    assert verdict(found).startswith("Broad change")


def test_a_surge_of_today_is_explained_and_is_not_counted_as_a_whole_day():
    today = (datetime.now(UTC).date() - day(0)).days
    # Moved to today, since words drawn for today's date would differ from one day to the next.
    shift = day(today) - day(19)
    posts = [
        post | {"day": post["day"] + shift, "created_at": post["created_at"] + shift}
        for post in calm(19) + chatter(19, 5) + chatter(19, 15, mood=-0.6, extra="outage")
    ]
    found = evidence(posts, surge(today, today, ended_on=None))

    assert risen(found) == ["outage"]
    assert [row["item"] for row in rows(found, "overall")] == ["mean sentiment", "mean intensity"]


def test_a_surge_without_sentiment_has_terms_posts_and_its_volume():
    posts = calm(29, sentiment=None) + chatter(28, 120, extra="outage", sentiment=None)
    found = evidence(posts, surge(28, 28, direction=None))

    assert risen(found) == ["outage"]
    assert "outage" in rows(found, "title")[0]["item"].lower()
    assert len(rows(found, "post")) == 5
    assert found.filter(kind="overall").select("item", "before", "during").rows() == [
        ("posts a day", 40, 160)
    ]


def test_a_surge_of_copies_is_a_possible_campaign():
    spam = [p | {"text": SPAM.format(WORDS[n])} for n, p in enumerate(chatter(28, 80, mood=-0.6))]
    found = evidence(calm(29, mood=-0.6) + spam, surge(28, 28))

    assert verdict(found).startswith("Possible campaign: near-copies of 1 post make 67% of the")


def test_spam_gets_the_rule_that_would_remove_it_and_a_real_incident_gets_none():
    spam = chatter(28, 40, mood=0.9, extra="airdrop https://example.com/claim")
    (rule,) = rows(evidence(calm(29) + spam, event(28, 28, direction="up")), "rule")
    incident = evidence(calm(29) + chatter(28, 40, mood=-0.6, extra="outage"), event(28, 28))

    assert tomllib.loads(rule["item"])["exclude"] == [
        {"name": "campaign", "topics": ["acme"], "words": ["airdrop"]}
    ]
    assert not rows(incident, "rule")


def test_a_trend_compares_its_two_ends():
    posts = [
        post
        for number in range(100)
        for post in chatter(number, 10, sentiment=-number / 200, extra="ads" * (number > 50))
    ]
    found = evidence(posts, event(0, 99, kind="trend"))

    assert found.filter(item="mean sentiment").select("before", "during").row(0) == (
        -0.0675,
        -0.4275,
    )
    assert risen(found) == ["ads"]


def test_excluded_posts_are_no_evidence():
    posts = calm(29) + chatter(28, 40, mood=-0.6, extra="outage")
    spam = chatter(28, 99, mood=-0.9, extra="airdrop", excluded_by="spam", reach=10)

    assert evidence(posts + spam).equals(evidence(posts))


def test_the_posts_of_most_reach_come_from_all_posts_each_text_once(monkeypatch):
    monkeypatch.setattr(explain, "EVENT_SAMPLE", 10)
    posts = [post | {"reach": n} for n, post in enumerate(chatter(28, 300, mood=-0.5))]
    viral = chatter(28, 4, text="Q&amp;A went badly", reach=5_000, url="https://example.com/1")
    found = evidence(calm(reach=9_999) + posts + viral).filter(kind="reach")

    assert found["post_reach"].to_list() == [5_000, 299, 298]
    assert found.select("item", "post_url").row(0) == ("Q&A went badly", "https://example.com/1")


def test_themes_that_gained_most_come_first_with_their_counts_moods_and_posts():
    fires = chatter(28, 90, mood=-0.7, extra="battery fire")
    logins = chatter(28, 40, mood=-0.2, extra="login loop")
    usual, muted = calm(29, n=25), calm(29, n=25, extra="x")
    themes = {"Usual": usual, "Logins": logins, "Fires": fires, "Muted": muted}
    found = rows(evidence(usual + muted + fires + logins, themes=themes), "theme")

    assert [(r["item"], r["theme_id"], r["item_posts"], r["before"]) for r in found] == [
        ("Fires", "id of Fires", 90, 0),
        ("Logins", "id of Logins", 40, 0),
        ("Usual", "id of Usual", 25, 0.5),
    ]
    assert found[0]["sentiment"] == pytest.approx(-0.7, abs=0.1)
    assert found[0]["example"] == {p["id"]: p["text"] for p in fires}[found[0]["post_id"]]


def test_the_title_is_a_clause_of_a_post_that_carries_the_change():
    angry = [
        post | {"text": f"{post['text']}. The battery catches fire!"}
        for post in chatter(28, 30, mood=-0.7)
    ]
    (title,) = rows(evidence(calm(29) + angry + chatter(28, 20, mood=0.9, extra="sale")), "title")

    assert title["item"] == "The battery catches fire"
    assert title["post_id"] in {post["id"] for post in angry}


def test_two_events_of_one_day_have_their_own_titles_and_posts():
    about = {
        word: chatter(28, n, mood=-0.6, extra=word) for word, n in (("fire", 60), ("login", 8))
    }
    events = [
        event(28, 28, event_id=word, words=[word], post_ids=[post["id"] for post in own])
        for word, own in about.items()
    ]
    found = evidence(calm(29) + about["fire"] + about["login"], *events)

    for word in about:
        quoted = found.filter(pl.col("kind").is_in(["title", "post"]), event_id=word)["item"]
        assert [word in text.lower() for text in quoted] == [True] * 6
