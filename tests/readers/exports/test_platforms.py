import json

import pytest

from tests.readers.reading import attributes, read, utc


@pytest.fixture
def dump(tmp_path):
    def dump(*records, **options):
        return read(tmp_path / "dump", "\n".join(map(json.dumps, records)), **options)

    return dump


def posts(result):
    return result.posts.select("id", "created_at", "text", "author").rows()


TWEET = {
    "id": 1.2283e18,
    "id_str": "1228393702244134912",
    "created_at": "Fri Feb 14 19:00:55 +0000 2020",
    "text": "Fish &amp; chips",
    "user": {"screen_name": "cook"},
}
WRITTEN = utc(2020, 2, 14, 19, 0, 55)


def test_x_v1(dump):
    original = {"text": "Long…", "extended_tweet": {"full_text": "Long and whole"}}
    retweet = TWEET | {"id_str": "2", "text": "RT @a: Lo…", "retweeted_status": original}
    records = ({"limit": {"track": 5}}, TWEET, retweet, {"delete": {"status": {}}})
    assert posts(dump(*records)) == [
        (TWEET["id_str"], WRITTEN, "Fish & chips", "cook"),
        ("2", WRITTEN, "Long and whole", "cook"),
    ]
    assert dump(*records, reposts="drop").reading.skipped == {
        "a notice of the stream": 2,
        "a repost": 1,
    }


@pytest.mark.parametrize("most_bytes", [1_000, 10_000], ids=["streamed", "whole"])
def test_x_account_archive(tmp_path, monkeypatch, most_bytes):
    monkeypatch.setattr("ghvae.readers.formats.json.values.MAX_RECORD_BYTES", most_bytes)
    content = "window.YTD.tweets.part0 = " + json.dumps([{"tweet": TWEET}] * 9, indent=2)
    assert read(tmp_path / "tweets.js", content)["id"] == [TWEET["id_str"]] * 9


def test_x_v2_pages_and_flattened_posts(dump):
    tweet = {"id": "1", "created_at": "2020-02-14T19:00:55.000Z", "author_id": "9", "text": "Lo…"}
    retweeted = {"type": "retweeted", "id": "5"}
    page = {
        "data": [
            tweet | {"note_tweet": {"text": "Long"}},
            tweet | {"id": "2", "referenced_tweets": [retweeted]},
        ],
        "includes": {
            "tweets": [tweet | {"id": "5", "text": "Whole"}],
            "users": [{"id": "9", "username": "cook"}],
        },
    }
    flattened = tweet | {"id": "3", "referenced_tweets": [retweeted | {"text": "Inline"}]}
    result = dump(page, {"errors": [{"title": "Not Found"}]}, flattened)
    assert posts(result) == [
        ("1", WRITTEN, "Long", "cook"),
        ("2", WRITTEN, "Whole", "cook"),
        ("3", WRITTEN, "Inline", "9"),
    ]
    assert result.reading.skipped == {"a page without posts": 1}


def test_x_v2_edits_are_one_post_and_an_id_tells_the_time(dump):
    first = TWEET["id_str"]
    original = {"id": first, "text": "a", "edit_history_tweet_ids": [first]}
    edit = {"id": "1228394000000000000", "text": "b", "created_at": "2020-02-14T19:02:06.000Z"}
    result = dump(original, edit | {"edit_history_tweet_ids": [first, edit["id"]]})
    assert result.posts.select("id", "created_at").rows() == [(first, WRITTEN)] * 2


def test_reddit(dump):
    common = {"created_utc": "1581706855", "author": "cook", "score": 1, "subreddit": "food"}
    records = (
        common | {"id": "a", "body": "&gt; yes"},
        common | {"id": "b", "body": "[removed]", "author": "[deleted]", "created_utc": 1581706855},
        common | {"id": "c", "title": "Title", "selftext": "Body"},
        common | {"id": "d", "title": "Title", "selftext": "[deleted]"},
    )
    result = dump(*records)
    assert posts(result) == [
        ("a", WRITTEN, "> yes", "cook"),
        ("b", WRITTEN, None, None),
        ("c", WRITTEN, "Title\n\nBody", "cook"),
        ("d", WRITTEN, "Title", "cook"),
    ]
    assert result.reading.sentiment_from == "text"
    assert set(dump(*records, topic_column="subreddit")["topic"]) == {"food"}
    listing = {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": records[0]}]}}
    assert dump(listing)["text"] == ["> yes"]


def test_mastodon(dump):
    status = {
        "id": "1",
        "uri": "https://a.example/1",
        "created_at": "2020-02-14T19:00:55.000Z",
        "content": '<p>I &lt;3 <a href="x">#<span>fish</span></a></p><p>It&#39;s<br />good</p>',
        "account": {"acct": "cook"},
    }
    boost = status | {"uri": "https://b.example/2", "content": "", "reblog": status}
    text = "I <3 #fish\nIt's\ngood"
    assert posts(dump(status, boost)) == [
        (one["uri"], WRITTEN, text, "cook") for one in (status, boost)
    ]
    assert dump([status, boost], reposts="drop")["id"] == [status["uri"]]


URI = "at://did:plc:a/app.bsky.feed.post/k"
COMMIT = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k"}
RECORD = {"text": "hi", "createdAt": "2020-02-14T20:00:55+01:00"}
FUTURE = {"text": "", "createdAt": "2999-01-01T00:00:00Z"}


def test_jetstream(dump):
    event = {"did": "did:plc:a", "time_us": 1581706860_000_000, "kind": "commit"}
    v2 = {"seq": 1, "did": "did:plc:a", "time": "2020-02-14T19:01:00Z", **COMMIT, "record": RECORD}
    result = dump(
        event | {"commit": COMMIT | {"record": RECORD}},
        event | {"commit": COMMIT | {"record": FUTURE}},
        {"$type": "message", "payload": v2},
        event | {"commit": COMMIT | {"operation": "delete"}},
        event | {"commit": COMMIT | {"collection": "app.bsky.feed.like"}},
        event | {"kind": "identity"},
        event | {"commit": COMMIT},
    )
    post = (URI, WRITTEN, "hi", "did:plc:a")
    assert posts(result) == [post, (URI, utc(2020, 2, 14, 19, 1), None, "did:plc:a"), post]
    assert result.reading.skipped == {"not a post": 2, "a deletion or an edit": 1}
    assert result.rejected_lines == [7]


def test_a_dump_without_posts_still_counts_its_records(dump):
    result = dump({"did": "did:plc:a", "time_us": 1, "kind": "identity"})
    assert (result.reading.records, result.reading.skipped) == (1, {"not a post": 1})


def test_bluesky_search_results_and_feeds(dump):
    view = {"uri": URI, "author": {"handle": "a.example"}, "indexedAt": "2020-02-14T19:01:00Z"}
    views = [view | {"record": RECORD}, view | {"record": FUTURE}]
    expected = [
        (URI, WRITTEN, "hi", "a.example"),
        (URI, utc(2020, 2, 14, 19, 1), None, "a.example"),
    ]
    assert posts(dump(*views)) == expected
    assert posts(dump({"cursor": "2", "posts": views})) == expected
    assert posts(dump({"feed": [{"post": one} for one in views]})) == expected


def test_bluesky_authors_without_a_valid_handle_are_told_apart(dump):
    authors = [{"handle": "handle.invalid", "did": f"did:plc:{name}"} for name in "ab"]
    result = dump(*({"uri": URI, "author": author, "record": RECORD} for author in authors))
    assert result["author"] == ["did:plc:a", "did:plc:b"]


def test_fields_added_to_a_dump_still_count(dump):
    result = dump(TWEET | {"topic": "Food", "sentiment": "negative"})
    assert result.posts.select("topic", "sentiment").rows() == [("Food", -1)]


def test_x_v2_with_the_fields_that_say_post(dump):
    post = {"id": "2", "created_at": "2020-02-14T19:00:55.000Z", "text": "Lo…"}
    page = {
        "data": [
            post | {"note_post": {"text": "Long"}, "edit_history_post_ids": ["1", "2"]},
            post | {"id": "3", "referenced_posts": [{"type": "reposted", "id": "5"}]},
        ],
        "includes": {"posts": [post | {"id": "5", "text": "Whole"}]},
    }
    assert posts(dump(page)) == [("1", WRITTEN, "Long", None), ("3", WRITTEN, "Whole", None)]


def test_a_dump_gives_links_reach_and_a_few_attributes(dump):
    tweet = TWEET | {"favorite_count": 2, "retweet_count": 3, "lang": "en", "truncated": False}
    comment = {"id": "c", "link_id": "t3_p", "created_utc": 1581706855, "body": "Hi", "score": 4}
    for record, url, reach, kept in [
        (tweet, f"https://x.com/i/status/{TWEET['id_str']}", 5, {"lang": "en"}),
        (comment, "https://www.reddit.com/comments/p/_/c", 4, {"link_id": "t3_p"}),
    ]:
        result = dump(record)
        assert (result["url"], result["reach"], attributes(result)) == ([url], [reach], [kept])
    assert result.reading.lines()[0] == "platform: Reddit; time: created_utc (with its own zone)"
