"""Ids, topics, text and reposts."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from tests.readers.reading import read, read_table


def read_columns(context=None, options=None, **columns):
    frame = pl.DataFrame({"text": "a post"} | columns).with_columns(date=pl.lit("2024-03-01"))
    return read_table(frame, context, **options or {})


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    ids=st.lists(st.integers(0, 2**64 - 1), min_size=1, max_size=8, unique=True),
    form=st.sampled_from(["{}", "{}\t", " {} ", '="{}"', "'{}", "{}.0"]),
)
def test_an_id_is_the_same_however_it_is_written(ids, form):
    expected = list(map(str, ids))
    assert read_columns(id=[form.format(one) for one in ids])["id"] == expected
    assert read_columns(id=pl.Series(ids, dtype=pl.UInt64))["id"] == expected


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(10**17, 9 * 10**18), st.integers(1, 10**5), st.integers(0, 17))
def test_rounding_never_makes_two_posts_one(first, step, digits):
    ids = [f"{first + at * step:.{digits}E}" for at in range(12)]
    found = read_columns(id=ids, text=[f"post {at}" for at in range(12)]).posts["id"].drop_nulls()
    assert found.is_unique().all()


def test_ruined_and_absent_ids_are_null():
    result = read_columns(id=["5.4E+17", "5,4E+17", "", "NULL", "12e45", "007"])
    assert result["id"] == [None, None, None, None, "12e45", "007"]
    assert "5.4E+17: 2" in result.warned
    assert read_columns(id=[7.0, 1.2e18, None])["id"] == ["7", None, None]


def test_rounded_ids_serve_while_they_tell_posts_apart():
    ids = ["570306133677760000", "570301130888122000", "570301130888122000"]
    assert read_columns(id=ids, text=["a", "b", "b"])["id"] == ids
    assert read_columns(id=ids, text=["a", "b", "c"])["id"] == [None] * 3


def test_an_id_that_many_posts_share_is_no_id():
    result = read_columns(id="shop-1", text=[f"review {at}" for at in range(30)])
    assert set(result["id"]) == {None}
    assert "share their 'id'" in result.warned


def test_the_id_of_a_page_is_not_its_posts_and_an_edit_keeps_its_id():
    dated = {"date": [f"2024-03-{day:02}" for day in range(1, 9)], "text": list("abcdefgh")}
    assert set(read_table(pl.DataFrame(dated | {"id": list("11223344")}))["id"]) == {None}
    assert read_table(pl.DataFrame(dated | {"id": list("12345671")}))["id"] == list("12345671")


def test_where_topics_come_from():
    topics = [" Café", "Cafe\u0301", None, "Acme\xa0Inc"]
    assert read_columns(topic=topics)["topic"] == ["Café", "Café", "all", "Acme Inc"]
    assert read_columns(options={"topic": "X"}, topic=["a"])["topic"] == ["X"]
    assert read_columns(options={"topic_column": "shop"}, shop=[7], topic="a")["topic"] == ["7"]
    assert read_columns()["topic"] == ["all"]


def test_spellings_of_a_topic_are_one_topic():
    written = ["ACME inc", "Acme Inc.", "Acme Inc.", "Café", "CAFE", "C++", "C", "1.12", "11.2"]
    expected = ["Acme Inc."] * 3 + ["Café"] * 2 + written[5:]
    assert read_columns(topic=written)["topic"] == expected


def test_a_topic_is_spelled_as_the_home_has_it():
    home = Context(scales={"Acme": "text", "Zeta": "text", "ZETA": "text"})
    assert read_columns(home, topic=["ACME", "Zeta", "ZETA"])["topic"] == ["Acme", "Zeta", "ZETA"]
    assert read_columns(home, {"topic": "acme"}, text=["a"])["topic"] == ["Acme"]


@pytest.mark.parametrize(
    ("columns", "options", "winner"),
    [({}, {"topic": "Own"}, "--topic"), ({"brand": "Own"}, {}, "the column")],
)
def test_the_reading_says_what_won_over_the_keyword_rules(columns, options, winner):
    result = read_columns(Context(keywords={"Acme": ["acme"]}), options, text=["acme"], **columns)
    assert result["topic"] == ["Own"]
    assert f"{winner} wins over the [topics] rules" in result.reading.mapping["topic"]


def test_too_many_or_too_long_topics_are_refused():
    with pytest.raises(InputError, match="over 2 topics"):
        read_columns(Context(max_topics=2), topic=["a", "b", "c"])
    with pytest.raises(InputError, match="over 200 characters"):
        read_columns(topic=["a" * 201])


def test_keywords_match_whole_words_and_may_give_several_topics():
    context = Context(keywords={"Acme": ["acme", "$ACM"], "Lang": ["c++", "new york", "苹果"]})
    texts = ["#ACME's fine", "acmeist", "buy $acm, learn C++", "New\nYork", "我爱苹果手机", None]
    result = read_columns(context, text=texts)
    assert result.posts.select("text", "topic").rows() == [
        (texts[0], "Acme"),
        (texts[1], "all"),
        (texts[2], "Acme"),
        (texts[2], "Lang"),
        (texts[3], "Lang"),
        (texts[4], "Lang"),
        (None, "all"),
    ]
    assert "adds 1 to the records" in result.warned
    assert read_columns(context, text=["acme"], topic="Own")["topic"] == ["Own"]


def test_text_loses_only_what_a_spreadsheet_or_a_platform_added():
    texts = ["=@acme hi", "'=1+1", "=) nice", "'tis", "[deleted]", "  ", "None", "a &amp; b"]
    expected = ["@acme hi", "=1+1", "=) nice", "'tis", None, None, "None", "a &amp; b"]
    assert read_columns(text=texts)["text"] == expected


def test_reposts_are_dropped_on_request():
    columns = {"text": ["RT @a: hi", "hi", "ho"], "is_retweet": [None, True, False]}
    assert read_columns(**columns).posts.height == 3
    result = read_columns(options={"reposts": "drop"}, **columns)
    assert (result["text"], result.reading.skipped) == (["ho"], {"a repost": 2})


def test_a_column_named_like_a_pattern_is_refused_only_if_it_is_needed(tmp_path):
    content = "created_at,^t.*$,text\n2024-01-01,one,two\n"
    assert read(tmp_path / "posts.csv", content)["text"] == ["two"]
    with pytest.raises(InputError, match="Rename it"):
        read(tmp_path / "posts.csv", content, text_column="^t.*$")
