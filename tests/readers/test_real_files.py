"""Public files as their owners saved them."""

import json
from pathlib import Path

import pytest

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from tests.readers.reading import offers, read, utc

DATA = Path(__file__).parents[3] / "shared" / "data"

FIRST = utc(2024, 3, 13, 21, 10, 5)
WORKED_OUT = utc(2024, 3, 20, 21, 19, 5, 250_000)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not DATA.is_dir(), reason=f"the real files are not in {DATA}"),
]


@pytest.mark.parametrize(
    ("name", "records", "distinct", "rejected", "sentiment_from"),
    [
        ("meta_tweets.jsonl.gz", 26_415, 26_415, 0, "text"),
        ("market_scores.parquet", 261_786, 261_786, 0, "score"),
        ("duolingo_reddit.csv", 3_635, 3_635, 0, "text"),
        ("airline_tweets.csv", 14_640, 14_485, 0, "label"),
        ("airline_tweets_from_excel.csv", 14_640, 14_485, 0, "label"),
        ("platforms/x_v1.jsonl", 74, 74, 0, "text"),
        ("platforms/x_v2_pages.jsonl", 100, 100, 0, "text"),
        ("platforms/x_v2_stream.jsonl", 8, 7, 1, "text"),
        ("platforms/RC_2006-01.zst", 3_666, 3_666, 0, "text"),
        ("platforms/mastodon_statuses.json", 48, 48, 0, "text"),
        ("platforms/bluesky_jetstream.ndjson", 10, 3, 0, "text"),
    ],
)
def test_counts(name, records, distinct, rejected, sentiment_from):
    result = read(DATA / name)
    assert result.reading.records == records
    assert result.posts.n_unique(["topic", "id", "created_at"]) == distinct
    assert (result.rejected.height, result.reading.sentiment_from) == (rejected, sentiment_from)


def test_a_trip_through_excel_keeps_times_topics_and_labels():
    original = read(DATA / "airline_tweets.csv", topic_column="airline")
    saved = read(DATA / "airline_tweets_from_excel.csv", topic_column="airline", timezone="PST8PDT")
    for column in ("created_at", "topic", "sentiment"):
        assert saved[column] == original[column]
    assert len(set(saved["topic"])) == 6
    assert not saved.posts["text"].str.starts_with("=@").any()


def test_reddits_epochs_beat_its_times_without_a_zone():
    result = read(DATA / "duolingo_reddit.csv", context=Context(timezone="Asia/Tokyo"))
    assert result["created_at"][0] == utc(2025, 1, 30, 22, 51)


def test_weibo_needs_only_its_year():
    with pytest.raises(InputError, match="--year"):
        read(DATA / "weibo.csv")
    result = read(DATA / "weibo.csv", year=2020)
    assert (result.posts.height, result.posts["text"].null_count()) == (10_000, 37)
    assert "GB18030" in result.warned


@pytest.mark.parametrize(
    ("name", "n_posts", "first", "columns", "sentiment"),
    [
        ("twint_zone.csv", 6, utc(2024, 3, 14, 3, 10, 5), {"text": "tweet"}, None),
        ("telegram_result.json", 6, FIRST, {"text": "text"}, None),
        ("telegram_bad_escape.json", 6, FIRST, {"text": "text"}, None),
        ("amazon.csv", 6, utc(2024, 3, 1), {"text": "reviewText"}, 1),
        ("period.parquet", 10, utc(2024, 3, 13), {}, 0.2),
        ("meltwater_news.csv", 6, utc(2024, 3, 13), {"text": "Hit Sentence"}, 1),
        ("review_description.csv", 6, FIRST, {"text": "review_description"}, 1),
        ("ytdlp.info.json", 6, FIRST, {"records": "comments"}, None),
        ("youtube_api_threads.json", 6, FIRST, {"id": "id"}, None),
        ("steam_api.json", 6, FIRST, {"sentiment": "voted_up (yes is 1, no is -1)"}, 1),
        ("steam_by_id.json", 6, FIRST, {"id": "recommendationid"}, 1),
        ("steam_score01.csv", 6, utc(2024, 3, 13), {"sentiment": "score (0 to 1)"}, 1),
        ("play_scraper.csv", 6, FIRST, {"sentiment": "score (1 to 5)"}, 1),
        ("apify_tiktok_comments.json", 6, FIRST, {"id": "cid", "author": "uniqueId"}, None),
        ("yt_comment_downloader.jsonl", 6, WORKED_OUT, {"id": "cid"}, None),
    ],
)
def test_an_export_needs_no_flag(name, n_posts, first, columns, sentiment):
    result = read(DATA / "exports" / name)
    assert (result.posts.height, result["created_at"][0]) == (n_posts, first)
    assert columns.items() <= result.reading.mapping.items()
    assert result["sentiment"][0] == sentiment


EXPECTED = DATA / "exports" / "expected.json"
CASES = json.loads(EXPECTED.read_text()) if EXPECTED.exists() else {}
REFUSED = {  # each with the flags that it then offers first
    "airline_bad_week_of_ten.csv": {"score_range": (1, 10)},
    "airline_month_only.csv": {"time_column": "date_flown", "date_format": "%B %Y"},
    "companies_with_aspect_topic.csv": {"topic_column": "company"},
    "lounge_scale_changes.csv": {"label_column": "recommended"},
    "trustpilot_no_header.csv": {"time_column": "1", "text_column": "3+4", "score_column": "2"},
}


@pytest.mark.parametrize("name", [name for name in CASES if name != "edited_review_same_date.csv"])
def test_a_misread_export_is_right_or_offers_what_makes_it_so(name):
    path, case, flags = DATA / "exports" / name, CASES[name], REFUSED.get(name, {})
    if flags:
        assert case["may_refuse"]
        with pytest.raises(InputError) as refusal:
            read(path)
        assert offers(str(refusal.value))[0] == flags
    result = read(path, **flags)
    first = result.posts.sort("created_at", maintain_order=True).row(0, named=True)
    assert (result.posts.height, len(set(result["topic"]))) == (case["posts"], case["topics"])
    assert f"{first['created_at']:%F %H:%M}" == case["first_time_utc"]
    assert case["first_text_has"] in first["text"]
    if result.reading.sentiment_from != "text":
        assert first["sentiment"] * case["first_sign"] > 0
