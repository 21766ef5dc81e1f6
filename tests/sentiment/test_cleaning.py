import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghvae.readers.batch import Context
from ghvae.readers.options import ReadOptions
from ghvae.readers.read import read_file
from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.scorer import score_texts
from ghvae.sentiment.vader import Vader
from tests.pipeline import real_data


def garbled(text, encoding):
    return text.encode().decode(encoding)


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        ("I don’t “like” it", 'I don\'t "like" it'),
        ("I don´t, and won`t", "I don't, and won't"),
        ("I don&#39;t &amp;amp; won&rsquo;t", "I don't & won't"),
        ("My kettle &lt;3", "My kettle <3"),
        ("Terrible<br>Awful<BR />Broken", "Terrible\nAwful\nBroken"),
        ('<p>So <a href="https://x.org">bad</a> <3</p><p>no</p>', "So bad <3\nno"),
        ("<style>p {}</style>in<b>side</b>", "inside"),
        ("&lt;b&gt;horrible&lt;/b&gt;", "horrible"),
        ("**awful** [app](https://x.org/a) a\\_b", "awful app https://x.org/a a_b"),
        ("[h1]Great[/h1]", "Great"),
        ("so 𝐠𝐨𝐨𝐝", "so good"),
        ("ter\u200brible\xa0day\x00", "terrible day"),
        ("don\\u2019t \\ud83d\\ude21", "don't 😡"),
        (garbled("That café 😭", "latin-1"), "That café 😭"),
        (garbled("don’t", "cp1252"), "don't"),
        (garbled("don’t", "mac-roman"), "don't"),
        (garbled("очень плохо", "cp1251"), "очень плохо"),
        (garbled("服务很差", "latin-1"), "服务很差"),
    ],
)
def test_what_the_author_wrote_comes_back(stored, written):
    texts = pl.Series(["plain", stored, None])
    assert clean(texts).to_list() == ["plain", written, None]
    assert texts[1] == stored


@pytest.mark.parametrize(
    "text",
    [
        "a <b and c> d </rant> <3",
        "AT&T, R&D; see https://x.org/?a=1&copy=2",
        "f**k this s**t, 2*3*4",
        "C:\\new\\table",
        "Não há informação",
        "服务很差，真的！",
        "👨‍👩‍👧 ❤️",
    ],
)
def test_sound_text_is_left_alone(text):
    assert clean(pl.Series([text])).item() == text


PIECES = ["<b>", "<p", "&#0;", "&#xD800;", "&#xFFFF;", "\\ud83d", "\\u0000", "Ã", "\x85", " el "]


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join), min_size=20))
def test_any_text_is_scored_as_it_would_be_alone(texts):
    together = score_texts(Vader(), pl.Series(texts, dtype=pl.String)).rows()
    assert together[:2] == [score_texts(Vader(), pl.Series([text])).row(0) for text in texts[:2]]


@pytest.mark.parametrize(
    ("name", "signs"),
    [
        ("curly_apostrophe.csv", [-1] * 5),
        ("html_text.csv", [-1, -1, 1, -1, -1]),
        ("emoji_sign.csv", [-1, -1, 1, -1, -1]),
        ("facebook_mojibake.json", [-1, 1, -1, -1, 1]),
        ("telegram_result.json", [1, -1, 0, 1, -1, 1]),
        ("romanised_hindi.csv", [None] * 5),
    ],
)
def test_exports_have_the_signs_that_their_authors_meant(name, signs):
    _, batches = read_file(real_data(f"exports/{name}"), ReadOptions(), Context("UTC"))
    texts = pl.concat([batch.posts["text"] for batch in batches])
    assert score_texts(Vader(), texts)["sentiment"].sign().to_list() == signs
