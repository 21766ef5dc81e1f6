"""Links, reach, attributes, and a column's values as topics."""

import pytest

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.fields.attributes import MAX_ATTRIBUTES, MAX_VALUE_CHARACTERS
from tests.readers.reading import attributes, utc
from tests.readers.tables import read_columns


def read(columns, context=None, **options):
    return read_columns(
        {"date": "2020-02-14T19:00:55Z", "text": "a post"} | columns, context, **options
    )


def test_only_http_and_https_become_links():
    good = ["https://example.com/a?b=1#c", "HTTP://example.com"]
    bad = ["javascript:alert(1)", "data:text/html,x", "//example.com", "ftp://example.com", None]
    bad += [
        "https://ann:pw@example.com/",
        'https://example.com/"><b',
        "https://e.com/" + "a" * 2000,
    ]
    assert read({"url": good + bad})["url"] == good + [None] * len(bad)
    assert read({"where": good + bad}, url_column="where")["url"] == good + [None] * len(bad)


@pytest.mark.parametrize(
    ("columns", "url"),
    [
        ({"id": ["1228393702244134912"]}, "https://x.com/i/status/1228393702244134912"),
        ({"id": ["1928393702244134912"]}, None),  # of another time, so not an id of X
        ({"tweet_id": ["20000000001"]}, "https://x.com/i/status/20000000001"),
        ({"permalink": ["/r/tea/comments/a/b/"]}, "https://www.reddit.com/r/tea/comments/a/b/"),
        (
            {"uri": ["at://did:plc:abc/app.bsky.feed.post/3k"]},
            "https://bsky.app/profile/did:plc:abc/post/3k",
        ),
        (
            {"comment_id": ["Ugx1"], "video_id": "abcdefghijk"},
            "https://www.youtube.com/watch?v=abcdefghijk&lc=Ugx1",
        ),
    ],
)
def test_a_link_is_built_where_the_platform_is_known(columns, url):
    assert read(columns)["url"] == [url]


@pytest.mark.parametrize(
    ("columns", "reach"),
    [
        ({"Reach": ["1,234", "1.2K", "3万", ""], "likes": 1}, [1234, 1200, 30_000, None]),
        ({"like_count": [2, None], "retweets": [3, None], "num_comments": [4, 1]}, [9, 1]),
        ({"score": [-4, 40], "subreddit": "tea"}, [0, 40]),
        ({"user_followers": [7]}, [7]),
        ({"comments": ["Nice"], "video_views": [9]}, [None]),
    ],
)
def test_reach_is_the_audience_or_else_the_reactions(columns, reach):
    assert read(columns)["reach"] == reach


def test_other_columns_are_attributes():
    columns = {"app version": ["4.20", None, None], "build": [7.0, 8.0, None], "id": [1, 2, 3]}
    assert attributes(read(columns)) == [
        {"app version": "4.20", "build": "7"},
        {"build": "8"},
        None,
    ]


PERSONAL = {
    **{"E-Mail": "x", "customerPhone": "1", "first_name": "Ann", "ip": "x", "Street Address": "x"},
    **{"c1": "ann@example.com", "c2": "+49 151 1234567", "c3": "10.1.2.3", "mobile": "01511234567"},
    **{"c4": "Ann Lee <ann@example.com>", "user_bio": "x", "latitude": 1.5, "api_token": "x"},
}


def test_personal_columns_are_left_out_unless_asked_for():
    plain = {"user_country": ["de"], "version": "10.1.2.3", "is_mobile": "yes"}
    result = read(plain | PERSONAL)
    assert attributes(result) == [{"user_country": "de", "version": "10.1.2.3", "is_mobile": "yes"}]
    assert result.reading.mapping["left out"].startswith("E-Mail, customerPhone")
    assert attributes(read(plain | PERSONAL, keep_column=("c1",)))[0]["c1"] == "ann@example.com"


def test_an_email_address_that_strays_into_a_column_is_left_out():
    assert attributes(read({"os": ["ios", "ios", "mail ann@example.com"]}))[1:] == [
        {"os": "ios"},
        None,
    ]


def test_columns_are_dropped_by_pattern():
    assert attributes(read({"a_1": ["x"], "A_2": "x", "b": "x"}, drop_column=("a_*",))) == [
        {"b": "x"}
    ]


def test_attributes_are_limited_and_groups_come_first():
    many = {f"field{n}": [f"{n} {row}" * 200 for row in range(4)] for n in range(50)}
    result = read(many | {"channel": ["web", "app"] * 2})
    kept = attributes(result)[0]
    assert (len(kept), kept["channel"]) == (MAX_ATTRIBUTES, "web")
    assert max(map(len, kept.values())) == MAX_VALUE_CHARACTERS
    assert "(no room)" in result.reading.mapping["left out"]


def test_each_value_of_a_watched_column_is_a_topic_too():
    result = read(
        {"version": ["4.1", "4.2", None], "id": [1, 2, 3]}, topic="Acme", watch_column="version"
    )
    assert result.posts.select("topic", "id").rows() == [
        *(("Acme", "1"), ("Acme", "2"), ("Acme", "3")),
        *(("Acme / version 4.1", "1"), ("Acme / version 4.2", "2")),
    ]
    assert set(result["created_at"]) == {utc(2020, 2, 14, 19, 0, 55)}
    with pytest.raises(InputError, match="--watch-column"):
        read({"version": range(5)}, Context(max_topics=3), watch_column="version")
