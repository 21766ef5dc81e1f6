"""A reading is checked against what the posts say."""

from datetime import date, timedelta

import polars as pl
import pytest

from ghvae.errors import GhvaeError, InputError
from ghvae.readers.batch import Context
from tests.readers.tables import read_columns

STARS = [1, 5, 3, 5, 2, 4] * 20
WORDS = {1: "awful", 2: "poor", 3: "plain", 4: "fine", 5: "superb"}
VOTES = [1, 2, 3, 4, 5] * 24


def by_first_word(texts):
    scores = {word: (stars - 3) / 2 for stars, word in WORDS.items()}
    return pl.Series([scores[text.split()[0]] for text in texts])


def out_of_reach(texts):
    raise GhvaeError("the model cannot be downloaded.")


def read(columns, said=STARS, scorer=by_first_word, scales=None, **options):
    texts = [f"{WORDS[stars]} kettle, number {n}" for n, stars in enumerate(said)]
    days = [date(2024, 1, 1) + timedelta(n) for n in range(len(said))]
    context = Context(score_texts=scorer, scales=scales or {})
    return read_columns({"date": days, "text": texts} | columns, context, **options)


def test_the_rating_is_the_column_that_agrees_with_the_texts():
    result = read({"liczba": VOTES, "ocena": STARS})
    assert result.reading.mapping["sentiment"] == "ocena (1 to 5)"
    assert not result.warned


def test_so_is_a_yes_or_no():
    result = read(
        {"kupiony": [votes > 2 for votes in VOTES], "polecam": [stars > 3 for stars in STARS]}
    )
    assert result.reading.mapping["sentiment"] == "polecam (yes is 1, no is -1)"


def test_a_number_that_does_not_agree_is_no_rating():
    assert not read({"liczba": VOTES}).warned
    with pytest.raises(InputError, match="'score' does not agree with the texts"):
        read({"score": VOTES})


def test_without_its_scorer_a_file_is_read_the_same_or_says_what_is_open():
    named = read({"rating": STARS}, scorer=out_of_reach)
    assert named["sentiment"] == read({"rating": STARS})["sentiment"]
    assert "cannot be downloaded" in named.warned
    unnamed = read({"ocena": STARS}, scorer=out_of_reach)
    assert unnamed.reading.sentiment_from == "text"
    assert "--score-column ocena --score-range 1 5" in unnamed.warned


def test_a_topic_of_text_stays_so_and_one_of_stars_asks_for_no_scorer():
    assert read({"ocena": STARS}, scales={"all": "text"}).reading.sentiment_from == "text"
    assert not read({"rating": STARS}, scorer=out_of_reach, scales={"all": "scores 1 to 5"}).warned


def test_grades_where_one_is_best_are_refused_with_a_range_that_works():
    grades = {"rating": [6 - stars for stars in STARS]}
    with pytest.raises(InputError, match=r"goes against the texts\. Add --score-range 5 1 or"):
        read(grades)
    assert read(grades, score_range=(5, 1))["sentiment"][:3] == [-1, 1, 0]
    with pytest.raises(InputError, match="--score-range"):
        read({"rating": STARS}, score_range=(5, 1))


def test_classes_in_another_order_are_refused():
    order = {1: 0, 2: 0, 3: 2, 4: 1, 5: 1}  # negative, positive, neutral
    with pytest.raises(InputError, match=r"goes against the texts\. Add --from-text"):
        read({"label": [order[stars] for stars in STARS]})


def test_a_bad_week_out_of_ten_is_not_read_as_stars():
    with pytest.raises(InputError, match=r"out of ten\. Add --score-range 1 10"):
        read({"rating": STARS}, said=[1, 2] * 60)
    with pytest.raises(InputError, match="negative by 'recommended'"):
        read({"rating": STARS[:6], "recommended": "no"}, said=STARS[:6], scorer=None)


def test_a_scale_that_changes_is_refused_and_a_bad_stretch_is_not():
    out_of_ten = [2 * stars for stars in STARS[60:]]
    with pytest.raises(InputError, match="between five and ten points on 2024-03-02"):
        read({"rating": STARS[:60] + out_of_ten})
    bad_stretch = read({"rating": [1, 2, 1, 4] * 15 + out_of_ten}, said=[1] * 60 + STARS[60:])
    assert bad_stretch.reading.scale == "scores 1 to 10"


def test_the_texts_tell_that_scores_run_from_zero_to_one():
    scores = {"sentiment_score": [stars / 5 - 0.1 for stars in STARS[:60]]}
    assert read(scores, said=STARS[:60]).reading.scale == "scores 0 to 1"


def test_a_rating_on_no_usual_scale_is_refused():
    with pytest.raises(InputError, match="--score-range 1 7 or --score-range 1 10 or --from-text"):
        read({"rating": [stars + 2 * (stars > 2) for stars in STARS]})
