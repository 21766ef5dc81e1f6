import pytest

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.topic_scale import TopicScale, common_scale
from tests.readers.tables import TEXTS, TIMES, TITLES, local, read_columns, written


def read(columns, kept=None, **options):
    context = Context(scales={"all": kept} if kept else {})
    return read_columns({"date": "2024-03-01", "text": "a post"} | columns, context, **options)


@pytest.mark.parametrize(
    ("columns", "sentiment", "scale"),
    [
        ({"voted_up": [True, False], "votes_up": [3, 0]}, [1, -1], "labels"),
        ({"score": [1, 0], "review_id": [1, 2]}, [1, -1], "scores 0 to 1"),
        ({"score": [0, 0], "review_id": [1, 2]}, [-1, -1], "scores 0 to 1"),
        ({"score": [5, 2], "reviewId": [1, 2]}, [1, -0.5], "scores 1 to 5"),
        ({"score": [1, 3, 4, 5] * 5}, [-1, 0, 0.5, 1], "scores 1 to 5"),
        ({"rating": [0.5, 1, 4.5]}, [-1, -1, 0.75], "scores 1 to 5"),
        ({"rating": [4.3, 4.3], "review_rating": [1, 5]}, [-1, 1], "scores 1 to 5"),
        ({"rating": [1, 10] * 10}, [-1, 1], "scores 1 to 10"),
        ({"rating": [0, 5, 10] * 7}, [-1, 0, 1], "scores 0 to 10"),
        ({"score": [0, 5, 10] * 7, "review_id": range(21)}, [-1, 0, 1], "scores 0 to 10"),
        ({"bubble_rating": [10, 40, 50]}, [-1, 0.5, 1], "scores 10 to 50"),
        ({"rating": [1, 7, 10]}, [-1, 1 / 3, 1], "scores 1 to 10"),
        ({"rating": [1, 0, 5]}, [-1, None, 1], "scores 1 to 5"),
        ({"rating": [1, 1], "rating_star": [4, 5]}, [0.5, 1], "scores 1 to 5"),
        ({"recommend": ["NA", "Yes"], "score_overall": [2, 5]}, [-0.5, 1], "scores 1 to 5"),
        ({"Score": [0.55, 0.48], "Up": ["✅", "❌"]}, [1, -1], "labels"),
        ({"mood": ["bearish", "bullish"]}, [-1, 1], "labels"),
        ({"given": [f"Rated {n} stars out of five stars" for n in (1, 4)]}, [-1, 0.5], "labels"),
        ({"score": [1, None], "rating": [None, 4]}, [-1, 0.5], "scores 1 to 5"),
        ({"rating": ["1/10", "10/10"]}, [-1, 1], "labels"),
        ({"rating": ["1.0 out of 5 stars", "4.0 out of 5 stars"]}, [-1, 0.5], "labels"),
    ],
)
def test_a_files_own_sentiment_is_used(columns, sentiment, scale):
    result = read(columns)
    assert result["sentiment"][: len(sentiment)] == sentiment
    assert result.reading.scale == scale


@pytest.mark.parametrize(
    "columns",
    [
        {"likes": [0, 1, 1]},
        {"thumbsUpCount": [1, 5, 3]},
        {"score": [1, 2, 5]},
        {"score": [1] * 30 + [2] * 6 + [3, 5]},
        {"rating": [4.3, 4.3, 3.9]},
        {"product_rating": [4, 5], "engagement_rate": [1, 2], "rating_count": [3, 1]},
    ],
)
def test_likes_and_the_ratings_of_other_things_are_not(columns):
    assert read(columns).reading.sentiment_from == "text"


@pytest.mark.parametrize("column", ["score", "rating", "sentiment"])
def test_a_row_of_totals_does_not_decide_the_scale(column):
    columns = {"date": [*written()[:3], "Total"], "review": TEXTS[:4], column: [5, 1, 4, 10]}
    result = read_columns(columns)
    assert (result["sentiment"], result.rejected_lines) == ([1, -1, 0.5], [4])


def test_stacked_ratings_on_two_scales_are_refused():
    with pytest.raises(InputError, match="on another scale"):
        read({"score": [4, None], "rating": [None, 9]})


def test_a_flag_reads_yes_and_no():
    for flag in ("score_column", "label_column"):
        assert read({"happy": ["yes", "no"]}, **{flag: "happy"})["sentiment"] == [1, -1]


USUAL_DAY = ["positive"] * 80 + ["neutral"] * 10 + ["negative"] * 10


@pytest.mark.parametrize("kept", [None, "labels"])
def test_one_strong_label_does_not_halve_the_others(kept):
    assert read({"label": ["very positive", *USUAL_DAY[1:]]}, kept).posts["sentiment"].mean() == 0.7


@pytest.mark.parametrize(
    ("kept", "columns", "sentiment"),
    [
        ("labels", {"label": ["very positive", "positive"]}, [1, 1]),
        ("graded labels", {"label": ["positive", "negative"]}, [0.5, -0.5]),
        ("classes 0 to 2", {"label": [0, 1]}, [-1, 0]),
        ("classes 1 to 5", {"label": [2, 3]}, [-0.5, 0]),
        ("scores 1 to 5", {"score": [1, 1], "reviewId": [1, 2]}, [-1, -1]),
        ("scores 1 to 5", {"rating": [4.3, 4.3], "review_rating": [1, 5]}, [-1, 1]),
        ("labels", {"score_overall": [2, 5], "recommend": ["no", "yes"]}, [-1, 1]),
        ("text (upgraded)", {"rating": [1, 5]}, [None, None]),
        ("scores 0 to 1", {"score": [0.25, 0.5]}, [-0.5, 0]),
        ("scores -1 to 1", {"score": [0, 1]}, [0, 1]),
        ("scores 1 to 10", {"rating": [1, 4]}, [-1, -1 / 3]),
        ("text", {"score": [0, 1]}, [None, None]),
    ],
)
def test_a_file_is_read_on_its_topics_scale(kept, columns, sentiment):
    assert read(columns, kept)["sentiment"] == pytest.approx(sentiment)


@pytest.mark.parametrize(
    ("kept", "columns", "cause"),
    [
        ("classes 0 to 1", {"label": [0, 1, 2]}, "from 0 to 2"),
        ("scores 1 to 5", {"rating": [7, 8, 9]}, "from 7 to 9"),
    ],
)
def test_what_does_not_fit_the_topics_scale_is_refused_by_name(kept, columns, cause):
    with pytest.raises(InputError, match=f"{cause}.*--score-range"):
        read(columns, kept)


def test_each_topic_of_one_file_keeps_its_own_scale():
    context = Context(scales={"a": "labels", "b": "graded labels"})
    columns = {"date": "2024-03-01", "topic": ["a", "b"], "label": "positive"}
    assert read_columns(columns, context)["sentiment"] == [1, 0.5]


def test_a_new_topic_gets_the_widest_scale_of_its_files():
    assert common_scale(["classes 0 to 1", "classes 0 to 2", "classes 0 to 1"]) == "classes 0 to 2"


@pytest.mark.parametrize("written", ["text", "scores -0.5 to 1e+20", "labels (by names)"])
def test_a_scale_is_stored_as_text(written):
    assert str(TopicScale.parse(written)) == written


def test_a_topic_that_was_begun_by_names_goes_on_so():
    context = Context(scales={"all": "text (by names)"})
    columns = {"date": local(3), "date_unixtime": [int(time.timestamp()) for time in TIMES]}
    columns |= {"title": TITLES, "text": TEXTS, "voted_up": True, "reviewer": "a", "name": "b"}
    old = read_columns(columns, context)
    assert (old["text"], old["author"][0], old["sentiment"][0]) == (TEXTS, "b", None)
    assert [f"{time:%F %T}" for time in old["created_at"]] == local(3)


def test_a_new_topic_beside_an_old_one_goes_on_being_read_like_it():
    old = "text (by names)"
    columns = {"date": written(), "topic": ["old", "new"] * 3, "title": TITLES, "text": TEXTS}
    assert read_columns(columns, Context(scales={"old": old})).reading.scale == old
