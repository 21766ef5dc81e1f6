import polars as pl
import pytest

from ghvae.themes.words import Words, post_terms


def test_terms_are_the_distinct_words_that_say_something():
    texts = [
        "RT @ann: The app isn’t <b>down</b>,\nthe APP is 100% slow https://x.org/a 😡",
        None,
        "a",
    ]
    assert post_terms(pl.Series(texts)).to_list() == [["app", "down", "slow", "😡"], [], []]
    assert post_terms(pl.Series([], dtype=pl.String)).to_list() == []


def test_stop_words_are_those_of_the_posts_own_language():
    texts = pl.Series(["die Lieferung", "they die", "我的手机无法登录，app"])
    assert post_terms(texts, pl.Series(["de", "en", "zh"])).to_list() == [
        ["lieferung"],
        ["die"],
        ["手机", "机无", "无法", "法登", "登录", "app"],
    ]


def test_words_are_cleaned_and_know_their_languages_stop_words():
    text = "Aplikasi ini tidak bisa dibuka &amp; <i>saya</i> kecewa http"
    words = Words.of(pl.Series([text]), pl.Series(["id"]))
    assert {"ini", "saya", "the"} <= words.stop_words
    assert not {"die", "kecewa"} & words.stop_words
    assert not {"amp", "i", "http"} & set(words.vocabulary)


@pytest.mark.parametrize(
    ("language", "text", "terms"),
    [
        ("en", "Awful… really slow servi…", ["awful", "slow"]),
        ("fr", "L’application ne fonctionne pas, c'est nul", ["application", "fonctionne", "nul"]),
        ("id", "Aplikasi ini tidak bisa dibuka di hp", ["aplikasi", "dibuka", "hp"]),
        ("ja", "アプリ、ログイン障害", ["アプリ", "ログイン", "障害"]),
        ("ru", "Приложение не работает", ["приложение", "работает"]),
        ("tr", "İnternet kesildi", ["internet", "kesildi"]),
        ("ar", "التطبيق لا يعمل، الخدمة", ["التطبيق", "يعمل", "الخدمة"]),
    ],
)
def test_terms_are_words_in_any_language(language, text, terms):
    assert post_terms(pl.Series([text]), pl.Series([language])).item().to_list() == terms


def test_stored_languages_choose_the_stop_words():
    texts = pl.Series(["die Lieferung", "ok"])
    assert "die" in Words.of(texts, pl.Series(["de", None])).stop_words
    assert "die" not in Words.of(texts, pl.Series(["en", None])).stop_words
