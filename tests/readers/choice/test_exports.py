"""The headers of many tools, none of which the readers know as such."""

import json

import polars as pl
import pytest

from tests.readers.reading import read
from tests.readers.tables import (
    AUTHORS,
    EPOCHS,
    IDS,
    OTHER_PROSE,
    STAR_SENTIMENT,
    STARS,
    TEXTS,
    TIMES,
    TITLES,
    local,
    written,
)

LINKS = [f"https://example.com/{n}" for n in range(6)]
LABELS = ["positive", "negative", "neutral"] * 2
TITLED = [f"{title}\n\n{text}" for title, text in zip(TITLES, TEXTS, strict=True)]
LATER = written(hours=500)

# A tool's columns, and the fields that its posts must have besides their times.
EXPORTS = {
    "listening suite": (
        {
            **{"Query Id": 7, "Query Name": "Kettle", "Date": local(), "Title": TEXTS},
            **{"Snippet": TEXTS, "Url": LINKS, "Sentiment": LABELS, "Page Type": "forum"},
            **{"Author": AUTHORS, "Added": LATER, "Resource Id": IDS, "Thread Id": IDS[::-1]},
        },
        {"text": TEXTS, "id": IDS, "author": AUTHORS, "url": LINKS, "sentiment": [1, -1, 0] * 2},
    ),
    "listening suite with signed classes": (
        {
            **{"url": LINKS, "indexed": LATER, "published": local(), "title": None},
            **{"content": TEXTS, "sentiment": [5, -5, 0] * 2, "reach": STARS},
            **{"extra_author_attributes.name": AUTHORS},
            **{"extra_author_attributes.description": OTHER_PROSE},
        },
        {"text": TEXTS, "author": AUTHORS, "reach": STARS, "sentiment": [1, -1, 0] * 2},
    ),
    "care suite": (
        {
            **{"UniversalMessageId": IDS, "SenderUserId": 9, "SenderScreenName": AUTHORS},
            **{"Message": TEXTS, "CreatedTime": local(), "Permalink": LINKS},
            **{"MessageType": "Reply to a post", "Sender Followers Count": STARS},
        },
        {"text": TEXTS, "id": IDS, "author": AUTHORS, "url": LINKS, "reach": STARS},
    ),
    "page monitor": (
        {
            **{"Page Name": "Kettle fans of the world", "User Name": AUTHORS, "Facebook Id": 4},
            **{"Page Created": LATER, "Post Created": written("%Y-%m-%d %H:%M:%S EDT", -4)},
            **{"Post Created Date": written("%Y-%m-%d", -4), "Comments": STARS},
            **{"Post Created Time": written("%H:%M:%S", -4), "URL": LINKS, "Message": TEXTS},
            **{"Link": "https://example.com/ad", "Description": OTHER_PROSE},
        },
        {"text": TEXTS, "id": [None] * 6, "url": LINKS},
    ),
    "store console": (
        {
            **{"Package Name": "com.kettle", "App Version Name": "1.2.3", "Star Rating": STARS},
            **{"Review Last Update Date and Time": LATER, "Review Title": None},
            **{"Review Submit Date and Time": written(), "Review Text": TEXTS},
            **{"Developer Reply Date and Time": LATER, "Developer Reply Text": OTHER_PROSE},
        },
        {"text": TEXTS, "sentiment": STAR_SENTIMENT},
    ),
    "store scraper": (
        {"userName": AUTHORS, "reviewId": IDS, "content": TEXTS, "score": STARS, "at": local()},
        {"text": TEXTS, "id": IDS, "sentiment": STAR_SENTIMENT},
    ),
    "store feed": (
        {
            **{"author.name.label": AUTHORS, "author.uri.label": LINKS, "updated.label": written()},
            **{"im:rating.label": STARS, "im:version.label": "1.2", "id.label": IDS},
            **{"title.label": TITLES, "content.label": TEXTS, "content.attributes.type": "text"},
        },
        {"text": TITLED, "id": IDS, "author": AUTHORS, "sentiment": STAR_SENTIMENT},
    ),
    "review site": (
        {
            **{"companyName": "Kettle", "businessUnitId": "b1", "reviewId": IDS},
            **{"reviewDateOfExperience": LATER, "reviewDate": written(), "reviewer": AUTHORS},
            **{"reviewTitle": TITLES, "reviewDescription": TEXTS, "reviewRatingScore": STARS},
            **{"reviewCompanyResponse": OTHER_PROSE, "scrapedDateTime": LATER},
        },
        {"text": TITLED, "id": IDS, "author": AUTHORS, "sentiment": STAR_SENTIMENT},
    ),
    "review site's API": (
        {
            **{"id": IDS, "consumer.displayName": AUTHORS, "consumer.id": LINKS, "text": TEXTS},
            **{"dates.experiencedDate": LATER, "dates.publishedDate": written(), "rating": STARS},
            **{"reply.message": OTHER_PROSE, "reply.publishedDate": LATER},
        },
        {"text": TEXTS, "author": AUTHORS, "sentiment": STAR_SENTIMENT},
    ),
    "maps scraper": (
        {
            **{"name": "Kettle shop", "google_id": "0x1", "rating": 4.3, "reviews": 120},
            **{"review_id": IDS, "author_title": AUTHORS, "author_id": [1, 2, 1, 3, 2, 4]},
            **{"review_text": TEXTS, "owner_answer": OTHER_PROSE, "review_rating": STARS},
            **{"owner_answer_timestamp": 1, "review_timestamp": EPOCHS},
            **{"review_datetime_utc": written("%m/%d/%Y %H:%M:%S")},
        },
        {"text": TEXTS, "id": IDS, "author": list("121324"), "sentiment": STAR_SENTIMENT},
    ),
    "maps scraper with ages": (
        {
            **{"title": "Kettle shop", "totalScore": 4.3, "name": AUTHORS, "text": TEXTS},
            **{"publishAt": "a month ago", "publishedAtDate": written(), "stars": STARS},
            **{"textTranslated": OTHER_PROSE, "scrapedAt": LATER, "reviewId": IDS},
        },
        {"text": TEXTS, "id": IDS, "author": AUTHORS, "sentiment": STAR_SENTIMENT},
    ),
    "business profile": (
        {
            **{"reviewId": IDS, "reviewer.displayName": AUTHORS, "comment": TEXTS},
            **{"starRating": ["FIVE", "ONE", "THREE", "FIVE", "TWO", "FOUR"]},
            **{"updateTime": LATER, "createTime": written(), "reviewReply.comment": OTHER_PROSE},
        },
        {"text": TEXTS, "author": AUTHORS, "sentiment": STAR_SENTIMENT},
    ),
    "shop reviews": (
        {
            **{"Id": IDS, "ProductId": "B01", "ProfileName": AUTHORS, "Score": STARS},
            **{"HelpfulnessNumerator": 1, "Time": EPOCHS, "Summary": TITLES, "Text": TEXTS},
        },
        {"text": TITLED, "sentiment": STAR_SENTIMENT},
    ),
    "shop reviews with a product's title": (
        {
            **{"customer_id": AUTHORS, "review_id": IDS, "product_title": OTHER_PROSE},
            **{"star_rating": STARS, "review_headline": TITLES, "review_body": TEXTS},
            **{"review_date": local()},
        },
        {"text": TITLED, "id": IDS, "author": AUTHORS},
    ),
    "game reviews": (
        {
            **{"app_name": "Kettle Quest", "timestamp_updated": LATER, "review": TEXTS},
            **{
                "timestamp_created": EPOCHS,
                "recommendation": ["Recommended", "Not Recommended"] * 3,
            },
        },
        {"text": TEXTS, "sentiment": [1, -1] * 3},
    ),
    "comments beside their post": (
        {
            **{"post_id": "p1", "post_text": OTHER_PROSE[0], "post_date": LATER[0]},
            **{"comment_id": IDS, "comment_text": TEXTS, "comment_date": local()},
            **{"post_author": "shop", "comment_author": AUTHORS},
        },
        {"text": TEXTS, "id": IDS, "author": AUTHORS},
    ),
    "comments beside their video": (
        {
            **{"video_id": "v1", "title": "We test the new kettle", "description": OTHER_PROSE[0]},
            **{"commentBody": TEXTS, "commenter": AUTHORS, "likes": STARS, "posted": local()},
        },
        {"text": TEXTS, "id": [None] * 6, "author": AUTHORS, "sentiment": [None] * 6},
    ),
    "photo comments": (
        {
            **{"pk": IDS, "postUrl": "https://example.com/p", "text": TEXTS},
            **{"ownerUsername": AUTHORS, "ownerProfilePicUrl": LINKS, "timestamp": written()},
        },
        {"text": TEXTS, "id": IDS, "author": AUTHORS, "url": [None] * 6},
    ),
    "short videos": (
        {
            **{"aweme_id": IDS, "desc": TEXTS, "create_time": EPOCHS, "nickname": AUTHORS},
            **{"user_signature": OTHER_PROSE, "last_modify_ts": LATER},
        },
        {"text": TEXTS, "id": IDS, "author": AUTHORS},
    ),
    "chat": (
        {"AuthorID": STARS, "Author": AUTHORS, "Date": written(), "Content": TEXTS},
        {"text": TEXTS, "id": [None] * 6, "author": AUTHORS},
    ),
    "tweets with profiles": (
        {
            **{"user_name": AUTHORS, "user_description": OTHER_PROSE, "user_created": LATER},
            **{"user_timezone": "Asia/Tokyo", "date": local(), "tweet_body": TEXTS},
        },
        {"text": TEXTS, "author": AUTHORS},
    ),
    "news search": (
        {
            **{"objectID": IDS, "story_title": OTHER_PROSE[0], "story_id": 3, "points": STARS},
            **{"comment_text": TEXTS, "author": AUTHORS, "created_at_i": EPOCHS},
        },
        {"text": TEXTS, "id": IDS, "sentiment": [None] * 6},
    ),
    "mentions with a clock and links under odd names": (
        {
            **{"Id": IDS, "Date": written("%F"), "Hrs": written("%T"), "Content": TEXTS},
            **{"Source": LINKS, "Category": ["Positives", "Negatives", "Neutrals"] * 2},
        },
        {"text": TEXTS, "url": LINKS, "sentiment": [1, -1, 0] * 2},
    ),
    "mentions in Russian": (
        {
            **{"Дата": written("%d.%m.%Y"), "Время": written("%T"), "Заголовок": TITLES},
            **{"Текст": TEXTS, "Автор": AUTHORS},
            **{"Тональность": ["Позитивная", "Негативная", "Нейтральная"] * 2},
        },
        {"text": TITLED, "author": AUTHORS, "sentiment": [1, -1, 0] * 2},
    ),
    "replies alone": (
        {"reply_id": IDS, "reply_time": local(), "reply_text": TEXTS, "reply_user": AUTHORS},
        {"text": TEXTS, "id": IDS, "author": AUTHORS},
    ),
    "tickets": (
        {"Ticket ID": IDS, "Ticket created": local(), "Ticket comment": TEXTS},
        {"text": TEXTS, "id": IDS},
    ),
    "names in no known language": (
        {"kolumna": local(), "wypowiedz": TEXTS, "miasto": "Gdansk", "wersja": "1.2.30"},
        {"text": TEXTS},
    ),
}


def nested(row):
    record = {}
    for name, value in row.items():
        *outer, inner = name.split(".")
        target = record
        for key in outer:
            target = target.setdefault(key, {})
        target[inner] = value
    return record


NESTED = [tool for tool, (columns, _) in EXPORTS.items() if "." in "".join(columns)]


@pytest.mark.parametrize(
    ("tool", "form"), [(tool, "csv") for tool in EXPORTS] + [(tool, "json") for tool in NESTED]
)
def test_an_export_is_read_with_no_flag(tmp_path, tool, form):
    columns, expected = EXPORTS[tool]
    frame = pl.DataFrame(columns)
    envelope = {"status": "ok", "result": {"items": list(map(nested, frame.to_dicts()))}}
    result = read(tmp_path / "export", frame.write_csv() if form == "csv" else json.dumps(envelope))
    assert result["created_at"] == TIMES
    assert {field: result[field] for field in expected} == expected
