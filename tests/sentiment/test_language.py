import polars as pl
import pytest

from ghvae.sentiment.language import languages
from ghvae.sentiment.unread import describe_unread
from tests.pipeline import real_data
from tests.sentiment.scoring import scores

BY_LANGUAGE = {
    "en": "The parcel came late &amp; the box was open",
    "id": "Aplikasinya tidak bisa dibuka sejak kemarin, tolong diperbaiki",
    "es": "@ayuda El servicio es muy malo y no vuelvo https://x.org/the/and",
    "de": "Die Lieferung ist nicht gekommen und das ärgert mich",
    "zh": "這個服務真的很差，我再也不會用了",
    "he": "השירות הזה ממש גרוע ואני לא חוזר",
}


def sentiment(texts):
    return scores("vader", texts)["sentiment"]


def test_languages_have_their_iso_codes_and_only_english_is_scored():
    texts = [*BY_LANGUAGE.values(), "😀", None]
    assert languages(pl.Series(texts)).to_list() == [*BY_LANGUAGE, None, None]
    assert sentiment(texts).is_not_null().arg_true().to_list() == [0, len(BY_LANGUAGE)]
    assert languages(pl.Series([None, None])).to_list() == [None, None]


@pytest.mark.parametrize(
    "text", ["love it", "meh ok", "best app till date", "woke garbage", "Hi", "BTC", "👍", "5/5"]
)
def test_short_english_is_read(text):
    assert sentiment([text]).item() is not None


@pytest.mark.parametrize("text", ["muy malo", "sehr schlecht", "paise wapas karo"])
def test_short_or_romanised_text_in_another_language_is_not(text):
    assert sentiment([text]).item() is None


def test_the_warning_names_languages_shares_and_a_command():
    counts = [("Bank app", "id", 700, 700), ("Bank app", "es", 45, 45), ("shop", "es", 5, 5)]
    counts += [("shop", None, 10, 2), ("shop", "en", 240, 0)]
    columns = ["topic", "language", "texts", "unread"]
    message = describe_unread("vader", pl.DataFrame(counts, columns, orient="row"))
    assert "752 posts" in message
    assert "75% of the posts (Indonesian 70%, Spanish 5%, other or unknown under 1%)" in message
    assert "`ghvae rescore --scorer multilingual --topic 'Bank app'`" in message

    few = pl.DataFrame([("shop", "es", 5, 5), ("shop", "en", 995, 0)], columns, orient="row")
    assert describe_unread("vader", few).endswith("under 1% of the posts (Spanish under 1%).")


@pytest.mark.slow
def test_real_indonesian_is_unread_and_real_english_is_read():
    reviews = pl.read_parquet(real_data("incidents/bank_app.parquet"))["text"]
    assert sentiment(reviews.filter(reviews.str.len_chars() > 30)).is_not_null().mean() <= 0.1
    tweets = real_data("tweeteval/test_text.txt").read_text("utf-8").rstrip("\n").split("\n")
    assert sentiment(tweets).is_null().mean() <= 0.02


def test_han_without_kana_is_chinese():
    assert languages(pl.Series(["武漢加油", "決算発表が遅れています"])).to_list() == ["zh", "ja"]
