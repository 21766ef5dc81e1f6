import polars as pl
import pytest

from ghvae.themes.settings import MAX_TITLE
from ghvae.themes.titles import title_posts

USUAL = pl.Series(
    ["I love this app, five stars", "Nice films and a good price", "好看的电影很多"] * 40
)


def title(*texts, words=(), **columns):
    return title_posts(
        pl.DataFrame({"text": texts, **columns}, {"text": pl.String} if not columns else None),
        USUAL,
        words,
    )


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            [
                "I love this app. cannot log in since the update!!! Five stars once it is fixed",
                "The update logged me out",
                "Nice films, a good price. Log in fails",
                "Where is my order",
            ],
            "Cannot log in since the update",
        ),
        (
            ["好看的电影很多。更新后无法登录账号！", "无法登录", "账号登录失败", "更新后闪退"],
            "更新后无法登录账号",
        ),
        (
            ["재밌어요. 다운로드 영상이 재생이 안돼요", "재생을 못해요", "다운로드가 실패"],
            "다운로드 영상이 재생이 안돼요",
        ),
        (
            ["RT @ann: Q&amp;A site is down again https://example.com/a", "@bob site down"],
            "Q&A site is down again",
        ),
    ],
)
def test_the_title_is_the_most_telling_clause_in_the_posts_own_language(texts, expected):
    assert title(*texts) == (expected, 0)


def test_weights_and_words_choose_between_two_subjects():
    texts = [
        "The card reader is down",
        "Card reader is broken",
        "The queue is too long",
        "Long queue",
    ]

    assert "queue" in title(*texts, weight=[0.2, 0.2, 1, 1]).text
    assert "reader" in title(*texts, weight=[0.2, 0.2, 1, 1], words=["readers"]).text


@pytest.mark.parametrize("text", ["crashing badly " * 90, "崩" * 700, "x" * 700], ids=len)
def test_a_long_clause_is_cut(text):
    found = title(text, text + "!").text

    assert found.endswith("…") and MAX_TITLE - 15 < len(found) <= MAX_TITLE


@pytest.mark.parametrize("text", [None, "", "https://example.com", "@ann", "🔥", "...", "12"])
def test_posts_without_words_have_no_title(text):
    assert title(text, text) is None
