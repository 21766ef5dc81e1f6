import polars as pl
import pytest

from ghvae.errors import InputError
from ghvae.readers.formats import columnar
from tests.readers.reading import read_table


def read_columns(columns, **options):
    return read_table(pl.DataFrame(columns).with_columns(date=pl.lit("2024-03-01")), **options)


@pytest.mark.parametrize(
    ("columns", "options", "kind", "sentiment"),
    [
        ({"score": ["0,5", "−0.25", "+1", "(0.5)"]}, {}, "score", [0.5, -0.25, 1, -0.5]),
        ({"score": ["５０%", "-0.5"]}, {}, "score", [0.5, -0.5]),
        ({"sentiment": [0.5, -0.25]}, {}, "score", [0.5, -0.25]),
        ({"score": [1, 0, -1]}, {}, "score", [1, 0, -1]),
        ({"score": [1, 3, 5]}, {"score_range": (1, 5)}, "score", [-1, 0, 1]),
        ({"score": ["25%", "100%"]}, {"score_range": (0, 100)}, "score", [-0.5, 1]),
        ({"mood": [0.25], "score": [1.0]}, {"score_column": "MOOD"}, "score", [0.25]),
        ({"Rating": [1, 4, 5]}, {}, "score", [-1, 0.5, 1]),
        ({"neg": [0.5], "pos": [0.0], "compound": [-0.25]}, {}, "score", [-0.25]),
        ({"label": ["POSITIVE", " neg ", "Neutral."]}, {}, "label", [1, -1, 0]),
        ({"label": ["négatif", "positivo", "中性", "消极"]}, {}, "label", [-1, 1, 0, -1]),
        ({"label": ["Very Negative", "negative", "positive"]}, {}, "label", [-1, -0.5, 0.5]),
        ({"label": ["1 star", "4 stars", "★★★☆☆"]}, {}, "label", [-1, 0.5, 0]),
        ({"label": [-1, 0, 1]}, {}, "label", [-1, 0, 1]),
        ({"label": [0, 1]}, {}, "label", [-1, 1]),
        ({"label": ["LABEL_0", "LABEL_1", "LABEL_2"]}, {}, "label", [-1, 0, 1]),
        ({"sentiment": [0, 2, 4]}, {}, "label", [-1, 0, 1]),
        ({"label": [1, 2, 3]}, {"score_range": (1, 3)}, "label", [-1, 0, 1]),
        ({"label": ["positive", "negative"], "score": [0.99, 0.98]}, {}, "label", [1, -1]),
        ({"label": ["positive", "negative"], "score": [0.75, 0.25]}, {}, "label", [1, -1]),
        ({"label": ["positive", "negative"], "score": [0.5, -0.5]}, {}, "score", [0.5, -0.5]),
        ({"label": ["positive", "negative"], "score": [40, 7]}, {}, "label", [1, -1]),
        ({"prob_negative": [0.25], "prob_positive": [0.5]}, {}, "probabilities", [0.25]),
        ({"Negative": [12.5], "Positive": [62.5]}, {}, "probabilities", [0.5]),
    ],
)
def test_sentiment_from_columns(columns, options, kind, sentiment):
    result = read_columns(columns | {"text": "a post"}, **options)
    assert (result.reading.sentiment_from, result["sentiment"]) == (kind, sentiment)


def test_intensity():
    assert read_columns({"score": [-0.5, 0.25]})["intensity"] == [0.5, 0.25]
    assert read_columns({"neg": [0.5], "pos": [0.25]})["intensity"] == [0.75]


NOT_SENTIMENT = [
    {"score": [1990, 12, 0]},
    {"score": [1] * 200 + [2]},
    {"score": [1, 0, 1], "subreddit": "cats"},
    {"score": [0.5, 3.5, 4.5]},
    {"score": [None, None]},
    {"label": ["spam", "ham"]},
    {"label": ["neutral", "neutral", "joy", "anger"]},
    {"label": [1, 2, 3]},
    {"positive": [3, 0], "negative": [1, 2]},
]


@pytest.mark.parametrize("columns", NOT_SENTIMENT)
def test_what_is_not_sentiment_gives_way_to_the_text(columns, monkeypatch):
    monkeypatch.setattr(columnar, "CHUNK_ROWS", 50)
    result = read_columns(columns | {"text": "a post"})
    assert result.reading.sentiment_from == "text"
    assert set(result["sentiment"]) == {None}
    assert repr(next(iter(columns))) in result.warned


def test_without_text_it_stops_and_names_the_flag():
    with pytest.raises(InputError, match=r"runs from 0 to 1990.*--score-range"):
        read_columns({"score": [1990, 12, 0]})


def test_a_flagged_column_never_gives_way():
    with pytest.raises(InputError, match="--score-range"):
        read_columns({"votes": [1990, 12], "text": "a post"}, score_column="votes")
    with pytest.raises(InputError, match="'spam'"):
        read_columns({"kind": ["spam"], "text": "a post"}, label_column="kind")


def test_from_text_passes_over_a_good_column():
    result = read_columns({"score": [0.5], "text": "a post"}, from_text=True)
    assert (result.reading.sentiment_from, result["sentiment"]) == ("text", [None])


def test_missing_and_unknown_sentiment_is_kept_and_counted():
    scores = read_columns({"score": ["0.5", "", "NaN", "#N/A", None]})
    assert scores["sentiment"] == [0.5, None, None, None, None]
    assert "missing: 4" in scores.warned
    labels = read_columns({"label": ["positive", "negative", "irrelevant", None]})
    assert labels["sentiment"] == [1, -1, None, None]
    assert "'irrelevant'" in labels.warned
    assert read_columns({"label": ["", ""]})["sentiment"] == [None, None]
    assert read_columns({"score": [0.5, float("nan")]})["sentiment"] == [0.5, None]


def test_one_score_out_of_range_is_a_bad_row():
    result = read_columns({"score": [0.5, 7.5, -0.5, 0.25]})
    assert (result["sentiment"], result.rejected_lines) == ([0.5, -0.5, 0.25], [2])


def test_a_scale_that_changes_late_stops_the_file(monkeypatch):
    monkeypatch.setattr(columnar, "CHUNK_ROWS", 50)
    with pytest.raises(InputError, match="--score-range"):
        read_columns({"score": [-0.5] * 200 + [80.0] * 200})


def test_a_file_sorted_by_class_is_read_by_all_its_classes(monkeypatch):
    monkeypatch.setattr(columnar, "CHUNK_ROWS", 4)
    result = read_columns({"label": [0, 0, 1, 1, 1, 2]})
    assert result["sentiment"] == [-1, -1, 0, 0, 0, 1]
    assert result.reading.mapping["sentiment"] == "label (0 is most negative, 2 most positive)"


def test_scores_from_zero_to_one_are_read_so_where_that_is_plain_and_else_refused():
    assert read_columns({"score": [at / 200 for at in range(201)]})["sentiment"][::100] == [
        -1,
        0,
        1,
    ]
    for scores in ([at / 20 for at in range(20)], [0.0, 0.5, 1.0] * 50):
        with pytest.raises(InputError, match="--score-range 0 1 or --score-range -1 1"):
            read_columns({"score": scores})
    assert read_columns({"compound": [at / 20 for at in range(20)]})["sentiment"][0] == 0
