import json

import pandas as pd
import pytest

from ghvae.errors import InputError
from ghvae.readers.formats import text
from ghvae.readers.formats.json import values as json_values
from tests.readers.reading import read, utc

POSTS = [
    {"id": 18446744073709551613, "created_at": "2024-03-01T08:00:00Z", "text": "a", "score": 0.5},
    {"id": 2, "created_at": "2024-03-02T08:00:00Z", "text": "b}\n{é", "score": -1},
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


WAYS = {
    "lines": lines(POSTS),
    "lines with gaps": "\r\n" + lines(POSTS).replace("}\n", "}\r\n\r\n"),
    "array": json.dumps(POSTS),
    "indented": json.dumps(POSTS, indent=2),
    "indented objects": "".join(json.dumps(post, indent=2) for post in POSTS),
    "arrays in lines": lines([post] for post in POSTS),
    "envelope": json.dumps({"date": "2024-03-05", "topic": "a", "posts": POSTS}, indent=1),
    "two lists": json.dumps({"result": {"posts": POSTS[:1], "comments": POSTS[1:]}}),
    "pages": lines({"data": [post]} for post in POSTS),
    "keyed by id": json.dumps({post["id"]: post for post in POSTS}),
    "wrapped": lines({"post": post} for post in POSTS),
    "mongo": lines(post | {"created_at": {"$date": post["created_at"]}} for post in POSTS),
    "with replies": lines(post | {"replies": POSTS} for post in POSTS),
    "pandas columns": pd.DataFrame(POSTS).to_json(),
    "pandas split": pd.DataFrame(POSTS).to_json(orient="split"),
    "utf-16": json.dumps(POSTS, ensure_ascii=False).encode("utf-16"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "posts.json"


@pytest.mark.parametrize("way", WAYS)
def test_every_shape_gives_the_same_posts(path, way, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 120)
    result = read(path, WAYS[way])
    assert result.posts.select("id", "created_at", "text", "sentiment").rows() == [
        ("18446744073709551613", utc(2024, 3, 1, 8), "a", 0.5),
        ("2", utc(2024, 3, 2, 8), "b}\n{é", -1),
    ]
    assert result.rejected.is_empty()


def test_bad_lines_are_rejected_and_the_others_load(path):
    deep = '{"a":' * 5000 + "1" + "}" * 5000
    good = lines(POSTS * 3)
    result = read(path, f'e": 0.5}}\n{good}\n7\n{deep}\n{{"id": 3, "text": "c"}}\n{{"id": 4, "cre')
    assert result.posts.height == 6
    assert result.rejected_lines == [1, 9, 10, 11, 12]
    assert result.rejected["raw"][-1] == '{"id": 4, "cre'


def test_a_bad_time_among_regular_lines_keeps_its_line(path):
    bad = {**POSTS[1], "created_at": "soon"}
    assert read(path, lines([*POSTS, bad])).rejected.select("line", "raw").rows() == [
        (3, json.dumps(bad, ensure_ascii=False))
    ]


def test_what_python_writes_beyond_json(path):
    result = read(path, lines([POSTS[0], POSTS[1] | {"text": "cut \ud83d", "score": float("nan")}]))
    assert (result["text"][1], result["sentiment"][1]) == ("cut \ufffd", None)


def test_nested_fields_are_columns(path):
    record = {"ts": 1709280000, "user": {"name": "a"}, "sentiment": {"label": "negative"}}
    result = read(path, lines([record | {"x": {"y": "hi"}}]), text_column="x.y")
    assert result.posts.select("author", "text", "sentiment").rows() == [("a", "hi", -1)]


@pytest.mark.parametrize("write", [lines, json.dumps])
def test_fields_that_first_appear_late_are_read(path, monkeypatch, write):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    monkeypatch.setattr(json_values, "GROUP_BYTES", 100)
    early = {"created_at": "2024-03-01", "score": -0.5}
    late = early | {"id": 7, "text": "late", "topic": "Acme", "user": {"name": "ann"}}
    result = read(path, write([early] * 9 + [late]))
    assert result.posts.select("id", "text", "topic", "author").row(9) == (
        "7",
        "late",
        "Acme",
        "ann",
    )


@pytest.mark.parametrize("way", ["array", "indented", "indented objects", "arrays in lines"])
def test_a_long_document_is_streamed(path, monkeypatch, way):
    monkeypatch.setattr(json_values, "MAX_RECORD_BYTES", 600)
    monkeypatch.setattr(json_values, "GROUP_BYTES", 200)
    monkeypatch.setattr(json_values, "_PIECE_BYTES", 50)
    result = read(path, WAYS[way] * 10)
    assert result["id"] == ["18446744073709551613", "2"] * 10
    assert result["sentiment"] == [0.5, -1] * 10


def test_a_streamed_document_has_the_same_limit_of_nesting(path, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_RECORD_BYTES", 600)
    with pytest.raises(InputError, match="nested"):
        read(path, "[" * 5_000)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(POSTS)[:-1], "cut off"),
        (json.dumps(POSTS, indent=1).replace('"a"', "'a'"), "line 5 is not valid JSON"),
        ("[" * 100_000, "nested"),
        (f"```json\n{json.dumps(POSTS, indent=1)}\n```", "code fence"),
        ('{"created_at": "2024', "no row can be read|not valid JSON"),
    ],
    ids=["cut", "quotes", "deep", "fence", "only a cut line"],
)
def test_a_broken_document_is_refused(path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(path, content)


@pytest.mark.parametrize(("opening", "end"), [(lines(POSTS), "\n"), ("[\n", "]"), ("", "")])
def test_a_record_just_past_the_limit_is_refused(path, monkeypatch, opening, end):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(json_values, "MAX_RECORD_BYTES", 5000)
    monkeypatch.setattr(json_values, "_PIECE_BYTES", 100)
    with pytest.raises(InputError, match="longer than"):
        read(path, opening + '{"text": "' + "x" * 5_200 + '"}' + end)
