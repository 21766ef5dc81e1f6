"""Loopback servers for the platforms that list posts newest first.

Each follows what its docstring names. `items` are the posts, oldest first, as they now stand.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import format_datetime
from urllib.parse import parse_qs, urlencode
from xml.sax.saxutils import escape

import jwt

from ghvae.connectors.settings import Source
from tests.connectors.platforms import ago
from tests.loopback import Answer, Server


@dataclass
class Item:
    number: int
    written: datetime
    updated: datetime
    text: str
    stars: int
    version: str


class Listed(Server):
    page = ""  # the address that a person would paste
    by_edit = True  # whether an edit moves a post to the top
    limited = Answer(429, {}, (("Retry-After", "0"),))
    refused = Answer(404, {})

    def __init__(self):
        super().__init__()
        self.items = []

    def post(self, moment, text="I love it", stars=5, version="4.1"):
        self.items.append(Item(len(self.items) + 1, moment, moment, text, stars, version))

    def edit(self, item, text, stars):
        item.text, item.stars, item.updated = text, stars, ago(seconds=1)

    def listed(self):
        return sorted(self.items, key=lambda i: i.updated if self.by_edit else i.written)[::-1]

    def source(self, **keys):
        return Source(**{"url": self.url} | self.keys | keys)


class AppStore(Listed):
    """The customer-reviews feed, as recorded answers show it: ten pages of 50."""

    keys = {"kind": "appstore", "app": "123456", "country": "gb"}
    page = "https://apps.apple.com/gb/app/acme-notes/id123456?see-all=reviews"

    def answer(self, request):
        start, _, rest = request.path.partition("/page=")
        page, _, end = rest.partition("/")
        if (start, end) != ("/gb/rss/customerreviews", "id=123456/sortby=mostrecent/json"):
            return self.refused
        if int(page) > 10:
            return Answer(400, b"CustomerReviews RSS page depth is limited to 10")
        entries = [self._entry(item) for item in self.listed()[int(page) * 50 - 50 :][:50]]
        feed = {"entry": entries[0] if len(entries) == 1 else entries} if entries else {}
        return Answer(200, {"feed": {"author": {"name": {"label": "iTunes Store"}}, **feed}})

    def _entry(self, item):
        labels = {
            **{"id": str(13_000_000_000 + item.number), "title": "", "content": item.text},
            **{"updated": item.updated.isoformat(timespec="seconds")},
            **{"im:rating": str(item.stars), "im:version": item.version, "im:voteSum": "0"},
        }
        return {key: {"label": label} for key, label in labels.items()} | {
            "author": {"name": {"label": f"user{item.number}"}},
            "link": {"attributes": {"rel": "related", "href": "https://apple.example/review"}},
        }


class GooglePlay(Listed):
    """`reviews.list` of androidpublisher's discovery document, and the token's endpoint."""

    keys = {"kind": "googleplay", "app": "com.acme.notes"}
    page = "https://play.google.com/store/apps/details?id=com.acme.notes&hl=en"
    refused = Answer(403, {"error": {"code": 403, "message": "The caller lacks permission"}})
    public_key = None

    def answer(self, request):
        if request.path == "/token":
            (assertion,) = parse_qs(request.body.decode())["assertion"]
            claims = jwt.decode(assertion, self.public_key, ["RS256"], audience=f"{self.url}/token")
            assert claims["scope"].endswith("/auth/androidpublisher")
            return Answer(200, {"access_token": "ya29.s3cret", "expires_in": 3599})
        path = "/androidpublisher/v3/applications/com.acme.notes/reviews"
        if (request.path, request.headers["Authorization"]) != (path, "Bearer ya29.s3cret"):
            return self.refused
        week = [item for item in self.listed() if item.updated > ago(days=7)]
        start, size = int(request.query.get("token", 0)), min(int(request.query["maxResults"]), 100)
        reviews = [self._review(item) for item in week[start : start + size]]
        answer = {"reviews": reviews} if reviews else {}
        if start + size < len(week):
            answer["tokenPagination"] = {"nextPageToken": str(start + size)}
        return Answer(200, answer)

    def _review(self, item):
        comment = {
            **{"text": f"\t{item.text}", "starRating": item.stars, "appVersionName": item.version},
            "lastModified": {"seconds": str(int(item.updated.timestamp())), "nanos": 0},
        }
        return {
            "reviewId": f"16ab577a-51fa-4cf4-ae34-{item.number:012}",
            "authorName": f"user{item.number}",
            "comments": [{"userComment": comment}, {"developerComment": {"text": "Thanks"}}],
        }


class Steam(Listed):
    """`IUserReviewsService/GetAppReviews`, as its clients call it."""

    keys = {"kind": "steam", "app": 620}
    page = "https://store.steampowered.com/app/620/Acme_Notes/"

    def answer(self, request):
        asked = json.loads(request.query["input_json"])
        if (request.path, asked["appid"]) != ("/IUserReviewsService/GetAppReviews/v1/", 620):
            return self.refused
        assert (asked["filter"], asked["filter_offtopic_activity"]) == (2, False)
        start = 0 if asked["cursor"] == "*" else int(asked["cursor"].removeprefix("+/"))
        items = self.listed()[start : start + min(asked["num_per_page"], 100)]
        reviews = [
            {
                **{"recommendationid": str(180_000_000 + item.number), "review": item.text},
                **{"author": {"steamid": f"7656{item.number:013}"}, "voted_up": item.stars > 3},
                "timestamp_created": int(item.written.timestamp()),
                "timestamp_updated": int(item.updated.timestamp()),
            }
            for item in items
        ]
        answer = {"cursor": f"+/{start + len(items)}"} | ({"reviews": reviews} if items else {})
        return Answer(200, {"response": answer})


class Discourse(Listed):
    """`PostsController#latest` and `LatestPostsQuery`, in Discourse's source."""

    keys, by_edit = {"kind": "discourse"}, False
    refused = Answer(403, {"errors": ["You need to be logged in to do that."]})

    def answer(self, request):
        if request.path != "/posts.json":
            return Answer(200, b"<html><title>Forum</title></html>")
        before = int(request.query.get("before", 10**9))
        posts = [
            {
                **{"id": item.number, "username": f"user{item.number}", "post_number": 2},
                **{"topic_id": 7, "topic_slug": "help", "topic_title": "Help", "staff": False},
                "category_id": 5 + item.number % 2,
                "created_at": item.written.isoformat(),
                "cooked": f'<aside class="quote">not mine</aside><p>{escape(item.text)}</p>',
            }
            for item in self.listed()
            if item.number < before
        ]
        return Answer(200, {"latest_posts": posts[:50]})


class HackerNews(Listed):
    """`search_by_date` of Hacker News's search API."""

    keys, by_edit = {"kind": "hackernews", "query": "acme notes"}, False
    page = "https://hn.algolia.com/?dateRange=all&page=0&query=acme%20notes&type=comment"

    def answer(self, request):
        if (request.path, request.query["query"]) != ("/api/v1/search_by_date", "acme notes"):
            return self.refused
        until = int(request.query.get("numericFilters", "<=9999999999").partition("<=")[2])
        hits = [
            {
                **{"objectID": str(item.number), "author": f"user{item.number}", "title": None},
                **{"created_at_i": int(item.written.timestamp()), "story_title": "not mine"},
                "comment_text": f"<p>{escape(item.text)}",
            }
            for item in self.listed()
            if int(item.written.timestamp()) <= until
        ]
        return Answer(200, {"hits": hits[: min(int(request.query["hitsPerPage"]), 1000)]})


class GitHub(Listed):
    """ "List repository issues" of the REST API, which lists pull requests too."""

    keys = {"kind": "github", "repository": "acme/notes"}
    page = "https://github.com/acme/notes/issues?q=is%3Aopen"
    refused = Answer(404, {"message": "Not Found"})

    @property
    def limited(self):
        reset = str(int(datetime.now(UTC).timestamp()) - 1)
        headers = (("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", reset))
        return Answer(403, {"message": "API rate limit exceeded"}, headers)

    def answer(self, request):
        if request.path != "/repos/acme/notes/issues":
            return self.refused
        assert [request.query[key] for key in ("state", "sort")] == ["all", "updated"]
        issues = [
            {
                "html_url": f"https://github.example/acme/notes/issues/{item.number}",
                **{"title": item.text, "body": "<!-- Describe the bug -->```\nlog\n```"},
                **{"created_at": item.written.isoformat(), "updated_at": item.updated.isoformat()},
                "user": {"login": f"user{item.number}"},
            }
            for item in self.listed()
        ]
        if issues:
            issues.insert(1, issues[0] | {"html_url": "pull/1", "title": "Fix", "pull_request": {}})
        page, size = int(request.query.get("page", 1)), min(int(request.query["per_page"]), 100)
        link = f"{self.url}/repositories/1/issues?{urlencode(request.query | {'page': page + 1})}"
        more = (("Link", f'<{link}>; rel="next"'),) * (page * size < len(issues))
        return Answer(200, issues[page * size - size :][:size], more)


class Feed(Listed):
    """RSS 2.0, with the ETag of RFC 9110. It holds the latest `holds` items."""

    keys, by_edit, holds = {"kind": "feed"}, False, 1000

    def source(self, **keys):
        return super().source(url=f"{self.url}/news/rss?key=s3cret", **keys)

    def answer(self, request):
        if request.path == "/news":
            link = b'<link rel="alternate" type="application/rss+xml" href="/news/rss?key=s3cret">'
            return Answer(200, b"<html><head>" + link + b"</head></html>")
        if (request.path, request.query) != ("/news/rss", {"key": "s3cret"}):
            return self.refused
        items = "".join(map(self.item, self.listed()[: self.holds]))
        tag = f'"{hash(items)}"'
        if request.headers["If-None-Match"] == tag:
            return Answer(304, b"")
        feed = f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'
        return Answer(200, feed.encode(), (("ETag", tag),))

    def item(self, item):
        return (
            f"<item><guid>https://news.example/{item.number}</guid>"
            f"<pubDate>{format_datetime(item.written)}</pubDate>"
            f"<description>{escape(f'<p>{escape(item.text)}</p>')}</description></item>"
        )
