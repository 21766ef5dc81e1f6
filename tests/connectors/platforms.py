"""Loopback servers that follow Mastodon's API documentation and Bluesky's lexicons."""

import json
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from ghvae.connectors.poll import poll
from ghvae.connectors.settings import Source
from tests.loopback import Answer, Server


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def stamp(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Mastodon(Server):
    """`GET /api/v1/timelines/tag/:hashtag`."""

    def __init__(self):
        super().__init__()
        self.posts, self.token, self.hashtag, self.timed_ids = [], None, "phones", True

    def source(self, **keys):
        return Source(kind="mastodon", url=self.url, hashtag=self.hashtag, **keys)

    def post(self, moment, text="I love it"):
        number = len(self.posts) + 1
        id_ = (int(moment.timestamp() * 1000) << 16) + number if self.timed_ids else number
        self.posts.append(
            {
                "id": str(id_),
                "uri": f"https://social.example/users/ann/statuses/{number}",
                "created_at": stamp(moment),
                "account": {"id": "1", "username": "ann", "acct": "ann@social.example"},
                "content": f"<p>{text}</p>",
                "spoiler_text": "",
                "visibility": "public",
                "reblog": None,
                "url": f"https://social.example/@ann/{number}",
                "language": "en",
                **{"replies_count": 1, "reblogs_count": 2, "favourites_count": 4},
            }
        )

    def answer(self, request):
        if unquote(request.path) != f"/api/v1/timelines/tag/{self.hashtag}":
            return Answer(404, {"error": "Record not found"})
        if self.token and request.headers["Authorization"] != f"Bearer {self.token}":
            return Answer(401, {"error": "The access token is invalid"})
        limit = min(int(request.query.get("limit", 20)), 40)
        statuses = sorted(self.posts, key=lambda status: int(status["id"]))
        if "min_id" in request.query:
            page = [s for s in statuses if int(s["id"]) > int(request.query["min_id"])][:limit]
        else:
            page = statuses[-limit:]
        return Answer(200, page[::-1])


class Bluesky(Server):
    """`createSession`, `refreshSession`, and a `searchPosts` whose cursor stops at `reach` hits."""

    def __init__(self):
        super().__init__()
        self.posts, self.reach = [], 200
        self.by_indexing = False  # as searchPostsV2 bounds its hits
        self.logins = self.issued = 0
        self.access = self.refresh = None

    def source(self, **keys):
        return Source(kind="bluesky", url=self.url, query="phones", **keys)

    def post(self, moment, text="I love it", created=None):
        self.posts.append(
            {
                "uri": f"at://did:plc:ann/app.bsky.feed.post/{len(self.posts) + 1}",
                "cid": "bafyreia",
                "author": {"did": "did:plc:ann", "handle": "ann.example"},
                "record": {
                    "$type": "app.bsky.feed.post",
                    "text": text,
                    "langs": ["en"],
                    "createdAt": stamp(created or moment),
                },
                "indexedAt": stamp(moment),
                **{"replyCount": 1, "repostCount": 2, "likeCount": 4, "quoteCount": 0},
            }
        )

    def answer(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        match request.method, request.path.removeprefix("/xrpc/"):
            case "POST", "com.atproto.server.createSession":
                if json.loads(request.body) != {"identifier": "ann.example", "password": "s3cret"}:
                    return Answer(401, {"error": "AuthenticationRequired"})
                self.logins += 1
                return self._session()
            case "POST", "com.atproto.server.refreshSession" if bearer == self.refresh:
                return self._session()
            case "GET", "app.bsky.feed.searchPosts" if bearer == self.access:
                return self._search(request.query)
        return Answer(400, {"error": "ExpiredToken", "message": "Token has expired"})

    def _session(self):
        self.issued += 1
        self.access, self.refresh = f"access-{self.issued}", f"refresh-{self.issued}"
        account = {"handle": "ann.example", "did": "did:plc:ann"}
        return Answer(200, {"accessJwt": self.access, "refreshJwt": self.refresh, **account})

    def _search(self, query):
        def sort_at(post):
            indexed = post["indexedAt"]
            return indexed if self.by_indexing else min(indexed, post["record"]["createdAt"])

        limit, start = int(query.get("limit", 25)), int(query.get("cursor", 0))
        if not query.get("q") or not 1 <= limit <= 100:
            return Answer(400, {"error": "InvalidRequest"})
        hits = [post for post in self.posts if query["since"] <= sort_at(post) < query["until"]]
        hits = sorted(hits, key=sort_at, reverse=True)[: self.reach]
        more = {"cursor": str(start + limit)} if start + limit < len(hits) else {}
        return Answer(200, {"posts": hits[start : start + limit], **more})


class Collector:
    """Keeps posts and the cursor together, as ingest does."""

    def __init__(self, source, home):
        self.source, self.home = source, home
        self.uris, self.cursor = set(), {}
        self.records, self.gaps = {}, {}

    def poll(self, killed_after=None):
        deliveries = poll(self.source, self.cursor, home=self.home, scratch=self.home / "scratch")
        for count, delivery in enumerate(deliveries):
            if count == killed_after:
                return
            if delivery.path:
                records = [json.loads(line) for line in delivery.path.read_text().splitlines()]
                self.records |= {record.get("uri") or record["id"]: record for record in records}
                self.uris |= {record.get("uri") for record in records}
            self.gaps |= dict(delivery.gaps)
            self.gaps = {start: end for start, end in self.gaps.items() if end > start}
            merged = json.loads(json.dumps(self.cursor | delivery.cursor))
            self.cursor = {key: value for key, value in merged.items() if value is not None}

    def texts(self):
        return sorted(record["text"] for record in self.records.values())

    def has_all(self, platform):
        return self.uris == {post["uri"] for post in platform.posts}
