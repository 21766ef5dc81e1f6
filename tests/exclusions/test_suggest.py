import tomllib

import polars as pl
import pytest

from ghvae.exclusions.suggest import suggest_rule
from tests.exclusions.spam import spam
from tests.report.homes import calm, chatter

BEFORE, ORDINARY = calm(20), chatter(20, 40)


def suggested(extra, **options):
    sample = pl.DataFrame(BEFORE + ORDINARY + extra)
    text = suggest_rule(sample.with_columns(during=pl.col("day") == pl.col("day").max()), **options)
    return text and tomllib.loads(text)["exclude"][0]


@pytest.mark.parametrize("campaign", [True, False])
def test_varied_spam_gets_the_words_that_it_shares(campaign):
    rule = suggested(spam(20), topic="acme", campaign=campaign)
    assert rule == {"name": "campaign", "topics": ["acme"], "words": ["airdrop", "presale"]}


@pytest.mark.parametrize(
    ("posts", "condition"),
    [
        (chatter(20, 30, mood=-0.9, author="@Bot"), {"authors": ["bot"]}),
        (chatter(20, 30, mood=0.9, extra="$A $B $C $D $E"), {"max_cashtags": 2}),
        (chatter(20, 30, mood=0.9, extra="#a #b #c #d"), {"max_hashtags": 2}),
        (chatter(20, 30, mood=-0.9, text="do not trust them"), {"words": ["not trust them"]}),
    ],
)
def test_each_kind_of_campaign_gets_its_kind_of_rule(posts, condition):
    assert suggested(posts) == {"name": "campaign", **condition}


@pytest.mark.parametrize("campaign", [True, False])
def test_a_rule_has_the_spams_words_though_they_are_not_new_and_no_others(campaign):
    usual_spam = spam(3, 6)
    news = chatter(20, 4, extra="conference")
    rule = suggested(spam(20) + usual_spam + news, campaign=campaign)
    assert rule["words"] == ["airdrop", "presale"]


def test_real_complaints_get_no_rule():
    assert suggested(chatter(20, 60, mood=-0.7)) is None
    for extra in ("battery fire", "outage https://example.com/news", "#down #outage #fail"):
        assert suggested(chatter(20, 60, mood=-0.7, extra=extra), campaign=False) is None


def test_posts_that_leave_the_mean_within_its_noise_get_no_rule():
    assert suggested(chatter(20, 12, mood=0.45, extra="$A $B $C $D $E")) is None


def test_spam_that_did_not_make_the_change_gets_no_rule():
    assert suggested(chatter(20, 60, mood=-0.7) + spam(20, 15)) is None


def test_a_rule_against_spam_spares_the_complaints_of_the_same_day():
    outage = [
        post | {"text": f"{post['text']} outage {'abcdefghij'[at % 10]}x{'klm'[at % 3]}"}
        for at, post in enumerate(chatter(20, 25, mood=-0.7))
    ]
    assert suggested(spam(20, 90) + outage)["words"] == ["airdrop", "presale"]


def test_copies_get_no_rule_where_people_use_their_words_too():
    copies = chatter(20, 60, mood=-0.9, text="refund")
    people = [
        post | {"text": f"I want a refund for {thing}"}
        for post, thing in zip(chatter(20, 3, mood=-0.9), ("May", "June", "July"), strict=True)
    ]
    assert suggested(copies)["words"] == ["refund"]
    assert suggested(copies + people) is None
