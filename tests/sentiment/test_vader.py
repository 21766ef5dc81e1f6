import random

import polars as pl
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ghvae.errors import SettingsError
from ghvae.sentiment import vader
from ghvae.sentiment.scorers import check_scorer
from tests.sentiment.scoring import scores


def score(texts):
    return [column.to_list() for column in scores("vader", texts).select("sentiment", "intensity")]


def compounds(texts):
    analyzer = SentimentIntensityAnalyzer()
    return [analyzer.polarity_scores(text)["compound"] for text in texts]


def test_scores_are_vaders_own():
    texts = ["I LOVE it :D", "not good", "a table"]
    assert score(texts) == [compounds(texts), [abs(one) for one in compounds(texts)]]


@pytest.mark.parametrize(
    "text",
    [
        None,
        " ",
        "今天的天气很好 http://t.cn/A6hqzDzG 😀",
        "Очень плохой сервис @support",
        "Die Lieferung ist nicht gekommen und das ärgert mich",
        "El servicio es muy malo y no vuelvo",
        "#NAME?",
    ],
)
def test_what_it_cannot_read_is_null_not_neutral(text):
    assert score(["good", text])[0] == [compounds(["good"])[0], None]


@pytest.mark.parametrize(
    "text",
    [":(", "great ramen at 一蘭 last night", "I love the la la land of Rio de Janeiro"],
)
def test_english_with_a_foreign_touch_is_read(text):
    assert score([text])[0] == compounds([text])


def test_negations_and_idioms_score_as_in_vader_itself():
    words = "never so this without doubt not kind of the bomb kiss death good bad but yeah right"
    words += " no least very GOOD BUT Kind great!! ?? :) é"
    rng = random.Random(0)
    texts = [" ".join(rng.choices(words.split(), k=rng.randint(1, 14))) for _ in range(2_000)]
    assert score(texts)[0] == compounds(texts)


def test_no_texts():
    assert score([]) == [[], []]
    assert score([None]) == [[None], [None]]


def test_equal_texts_are_scored_once(monkeypatch):
    seen, real = [], vader.compound
    monkeypatch.setattr(vader, "compound", lambda text: seen.append(text) or real(text))
    assert score(["good", "bad", "good"])[0] == compounds(["good", "bad", "good"])
    assert seen == ["good", "bad"]


@pytest.mark.parametrize("name", ["Vader", "hf:", "cardiffnlp/roberta", ""])
def test_an_unknown_scorer_is_refused(name):
    with pytest.raises(SettingsError, match="Use multilingual, vader"):
        check_scorer(name, None)


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        *((f"My order {emoji}", -1) for emoji in ("😡", "🤬", "👎🏽", "💔", "☹️")),
        *((f"My order {emoji}", 1) for emoji in ("🔥🔥", "❤️", "😍")),
        ("My order 🚒", 0),
        ("still not here😡", -1),
        ("I don’t like this kettle", -1),
        ("Terrible<br>Awful", -1),
    ],
)
def test_emoji_and_markup_count_as_people_mean_them(text, sign):
    assert pl.Series(score([text])[0]).sign().item() == sign
