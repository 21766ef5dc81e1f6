"""Posts inside other JSON, and flags that reach into it."""

import json

import pytest

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.formats import text
from ghvae.readers.formats.json import values
from tests.readers.reading import attributes, read
from tests.readers.tables import EPOCHS, IDS, TEXTS, TIMES

POSTS = [{"id": i, "timestamp": t, "text": x} for i, t, x in zip(IDS, EPOCHS, TEXTS, strict=True)]
VIDEO = {"id": "v", "title": "We test a kettle", "timestamp": EPOCHS[0], "description": TEXTS[0]}

ENVELOPES = {
    "a video's comments": VIDEO | {"formats": [{"id": 1}], "comments": POSTS},
    "several videos' comments": [VIDEO | {"comments": POSTS[:2]}, VIDEO | {"comments": POSTS[2:]}],
    "a page": {"success": 1, "summary": {"total": 6}, "reviews": POSTS, "cursor": "x"},
    "posts by id": {"summary": {"total": 6}, "reviews": {post["id"]: post for post in POSTS}},
    "threads": {"items": [{"id": p["id"], "snippet": {"top": {"snippet": p}}} for p in POSTS]},
    "edges": {"data": {"media": {"comments": {"edges": [{"node": post} for post in POSTS]}}}},
    "a thread": {"first": POSTS[0], "replies": POSTS[1:], "total": 5},
    "chats": {"chats": {"list": [{"name": "a", "messages": POSTS[:3]}, {"messages": POSTS[3:]}]}},
}


@pytest.fixture
def load(tmp_path):
    return lambda content, **options: read(tmp_path / "export", json.dumps(content), **options)


@pytest.mark.parametrize("shape", ENVELOPES)
def test_the_records_are_found(load, shape):
    result = load(ENVELOPES[shape])
    assert (result["id"], result["created_at"], result["text"]) == (IDS, TIMES, TEXTS)


@pytest.mark.parametrize("indent", [None, 1])
def test_an_envelope_may_be_larger_than_a_record(tmp_path, monkeypatch, indent):
    for module, limit, size in [
        (text, "BLOCK_BYTES", 500),
        (values, "GROUP_BYTES", 600),
        (values, "_PIECE_BYTES", 100),
        (values, "MAX_RECORD_BYTES", 2_000),
    ]:
        monkeypatch.setattr(module, limit, size)
    posts = [POSTS[n % 6] | {"id": str(n)} for n in range(100)]
    envelope = VIDEO | {
        "about": {"tags": []},
        "all": {"old": posts[:60], "new": posts[60:]},
        "n": 9,
    }
    content = json.dumps(envelope, indent=indent)
    assert sorted(map(int, read(tmp_path / "export", content)["id"])) == list(range(100))
    with pytest.raises(InputError, match="is not valid JSON"):
        read(tmp_path / "export", content[:-40])


def test_replies_inside_posts_are_told_and_read_on_request(load):
    threads = [post | {"replies": [post | {"id": "r" + post["id"]}]} for post in POSTS]
    assert load(threads)["id"] == IDS
    assert "--records replies" in load(threads).warned
    assert load(threads, records="replies")["id"] == ["r" + one for one in IDS]
    with pytest.raises(InputError, match="--records"):
        load(threads, records="answers")


def test_every_flag_reaches_a_nested_field(load):
    inner = {"k": "7", "w": EPOCHS[0], "s": "Fine", "p": "ann", "g": "Acme", "v": 0.5}
    inner |= {"u": "https://example.com", "r": 9, "o": "ios", "e": "ann@example.com"}
    result = load(
        {"total": 1, "rows": [{"a": {"b": inner}}]},
        **{"id_column": "a.b.k", "time_column": "b.w", "text_column": "rows.a.b.s"},
        **{"author_column": "p", "topic_column": "a.b.g", "score_column": "a.b.v"},
        **{"url_column": "u", "reach_column": "r", "watch_column": "a.b.o", "keep_column": ("e",)},
    )
    assert result.posts.drop("attributes").row(0) == (
        *("7", "Acme", TIMES[0], "Fine", "ann", 0.5, 0.5, "https://example.com", 9),
    )
    assert result["topic"][1] == "Acme / a.b.o ios"
    assert attributes(result)[0]["a.b.e"] == "ann@example.com"


def test_a_flag_reaches_into_a_list_and_never_guesses_between_fields(load):
    post = POSTS[0] | {"labels": [{"name": "negative"}], "a": {"x": "1"}, "b": {"x": "2"}}
    assert load([post], label_column="labels.0.name")["sentiment"] == [-1]
    with pytest.raises(InputError, match=r"'a\.x' or 'b\.x'"):
        load([post], id_column="x")


def test_an_object_that_is_null_in_some_posts_gives_its_fields_alone(load):
    extras = [
        {"sentiment": None, "url": None},
        {"sentiment": {"basic": "Bullish"}, "url": "https://e.com/a.png"},
    ]
    result = load([post | {"entities": extra} for post, extra in zip(POSTS, extras, strict=False)])
    assert (result["sentiment"], result["url"]) == ([None, 1], [None, None])
    assert "Not taken" not in result.warned


def test_telegrams_rich_text_and_its_escapes(tmp_path):
    rich = ["I ", {"type": "bold", "text": "love"}, " it"]
    content = json.dumps(
        {"name": "chat", "messages": [POSTS[0] | {"text": rich}, POSTS[1]]}, indent=1
    )
    result = read(tmp_path / "result.json", content.replace("My lid", r"My\x0Clid"))
    assert result["text"] == ["I love it", TEXTS[1].replace("My lid", "My\flid")]


def test_a_text_in_pieces_is_joined_and_tags_are_not(load):
    result = load([POSTS[0] | {"text": TEXTS[:2], "tags": ["tea", "kettle"]}])
    assert (result["text"], attributes(result)) == ([" ".join(TEXTS[:2])], [None])


def test_facebooks_bytes_written_as_letters(load):
    texts = ["Très bon café 😡", "Déjà vu, Ã is a letter"]
    garbled = texts[0].encode().decode("latin-1")
    messages = [{"timestamp": EPOCHS[0], "content": text} for text in (garbled, texts[1])]
    assert load(messages)["text"] == texts
    assert load([messages[0] | {"content": "cafA\u0303\u00a9"}])["text"] == ["café"]
    old = Context(scales={"all": "text (by names)"})
    assert load(messages, context=old)["text"][0] == garbled  # or they would be stored twice
