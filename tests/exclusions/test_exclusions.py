import tomllib

import polars as pl
import pytest

from ghvae.config import settings_from
from ghvae.errors import SettingsError
from ghvae.exclusions.preview import Preview
from ghvae.exclusions.rules import as_toml, excluded_by
from ghvae.exclusions.settings import MAX_WORDS, Exclusion


def rule(**conditions):
    return settings_from({"exclude": [{"name": "rule", **conditions}]}).exclude[0]


def taken(rule, text=None, author=None, topic="a"):
    post = pl.DataFrame(
        [(text, author, topic)], dict.fromkeys(["text", "author", "topic"], pl.String), orient="row"
    )
    return post.select(excluded_by([rule])).item() is not None


@pytest.mark.parametrize(
    ("conditions", "takes", "spares"),
    [
        (
            {"words": ["airdrop"]},
            ["AIRDROP!", "a #Airdrop", "𝐚𝐢𝐫𝐝𝐫𝐨𝐩", "air\u200bdrop"],
            ["airdrops", "chairdrop", None],
        ),
        ({"words": [" free  money "]}, ["Free\nmoney"], ["free the money"]),
        (
            {"words": ["c++", "a.b", "$PEPE"]},
            ["I like C++.", "a.b", "buy $pepe"],
            ["c", "axb", "pepe"],
        ),
        ({"words": ["café", "don't"]}, ["CAFE\u0301", "don’t"], ["cafés"]),
        ({"words": ["空投", "🚀"]}, ["免费空投来了", "moon🚀🚀"], ["空气"]),
        ({"pattern": r"t\.me/\w+"}, ["join t.me/pump"], ["T.ME/pump", "time/x"]),
        ({"pattern": "(?i)^gm$|0x[0-9a-f]{40}"}, ["GM", "0x" + "a" * 40], ["gm all"]),
        (
            {"max_cashtags": 2},
            ["$A $bb,$BRK.B", "$A$B$C"],
            ["$A $B", "$1 $2 $3", "A$AP Ke$ha Micro$oft"],
        ),
        ({"max_cashtags": 0}, ["$A"], ["5$", None]),
        ({"max_hashtags": 1}, ["#a #é", "#a#b"], ["#a #1 #2", "#a https://x.org/#b it&#x27;s"]),
        ({"words": ["x"], "max_hashtags": 0}, ["x", "#y"], ["y"]),
    ],
)
def test_a_rule_takes_what_it_names_and_no_more(conditions, takes, spares):
    assert [text for text in takes + spares if taken(rule(**conditions), text)] == takes


def test_authors_match_in_any_case_with_or_without_an_at_sign():
    bots = rule(authors=["@Bot", "spammer"], topics=["a"])
    assert taken(bots, author="bot") and taken(bots, author=" @SPAMMER")
    assert not any([taken(bots, author="robot"), taken(bots, "bot"), taken(bots, None, "bot", "b")])


def test_the_first_rule_that_takes_a_post_is_named():
    rules = [Exclusion(name=name, words=[name]) for name in "xy"]
    posts = pl.DataFrame({"text": ["y x", "y", "z"], "topic": "a"})
    assert posts.select(excluded_by(rules)).to_series().to_list() == ["x", "y", None]


def test_the_longest_list_of_words_works():
    assert taken(rule(words=[f"spamword{n}é" for n in range(MAX_WORDS)]), "a SPAMWORD4321É b")


def test_a_pattern_that_would_hang_a_backtracking_matcher_does_not():
    assert not taken(rule(pattern="^(a+)+$"), "a" * 40_000 + "!")


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ({}, "needs words, authors"),
        ({"words": [" "]}, r"words\[0\]"),
        ({"max_hashtags": -1}, "below 0"),
        ({"pattern": ""}, "1 to 2,000 characters"),
        ({"pattern": "(free"}, "'rule' cannot be used: unclosed group"),
        ({"pattern": r"(?<=a)b"}, "look-around"),
        ({"pattern": "airdrop|"}, "every post"),
        ({"pattern": "([a-z ]{1,100}){1,100}x"}, "written out"),
        ({"pattern": "(?x)a {100} {100}"}, "written out"),
    ],
)
def test_an_unusable_rule_is_refused_with_its_cause(conditions, cause):
    with pytest.raises(SettingsError, match=cause):
        taken(rule(**conditions), "text")


def test_a_rule_written_as_toml_reads_back_the_same():
    awkward = rule(words=['a "b" \\ é🚀\x7f\x1b'], pattern=r"\d+'", max_cashtags=0, topics=["x\ny"])
    assert settings_from(tomllib.loads(as_toml(awkward))).exclude == [awkward]


def test_a_preview_says_why_a_rule_can_take_nothing():
    bare = pl.DataFrame({"topic": ["a"], "text": None, "author": None}).cast(pl.String)
    _, of_authors, of_text = Preview([rule(authors=["bot"], words=["x"])]).add(bare).lines()
    assert "No post names its author" in of_authors and "No post has text" in of_text
