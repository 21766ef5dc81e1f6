"""Simulated reviews of made-up brands, for `ghvae demo`. The wordings are model-written.

They have stars, so that they need no scorer, and are few, so that the encoder reads them quickly.
"""

import random
import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import msgspec
import polars as pl

DAYS = 63
ACCOUNTS, SPAM_ACCOUNTS = 20_000, 3
ROLLOUT_DAYS = 3  # until everyone who updates has a new version
SURGE_POSTS, SURGE_LENGTH = 30, timedelta(hours=3)
_CHOICE = re.compile(r"\{([^{}]*)\}")
_COLUMNS = ["created_at", "topic", "text", "stars", "author", "version"]

Post = tuple[datetime, str, str, int, str, str | None]


class Subject(msgspec.Struct, frozen=True):
    """One thing that people say. In a wording, {a|b} is one of a and b."""

    stars: list[int]
    wordings: list[str]
    posts_a_day: float = 0
    days_ago: int = DAYS  # when it began
    course: list[float] = []  # its share of `posts_a_day` on each day; without one, it goes on
    version: str | None = None  # only this version's users say it
    spam: bool = False
    under_way: bool = False  # it is the surge of the last hours

    def posts_on(self, days_ago: int) -> float:
        age = self.days_ago - days_ago
        if not self.course:
            return self.posts_a_day * (age >= 0)
        return self.posts_a_day * self.course[age] if 0 <= age < len(self.course) else 0


class Brand(msgspec.Struct, frozen=True):
    subjects: dict[str, Subject]
    releases: dict[str, int] = {}  # each version, and how many days ago it came out


class Script(msgspec.Struct, frozen=True):
    asides: dict[str, list[str]]  # for "low" and "high" ratings
    brands: dict[str, Brand]


SCRIPT = msgspec.convert(
    tomllib.loads(Path(__file__).with_name("demo.toml").read_text("utf-8")), Script
)


def demo_posts(last_day: date, seed: int = 0, now: datetime | None = None) -> pl.DataFrame:
    """The reviews of the days up to `last_day`.

    With `now`, the next day's follow up to that time, and end in a surge.
    """
    rng = random.Random(seed)
    rows = [
        post
        for days_ago in range(DAYS - 1, -2 if now else -1, -1)
        for name in SCRIPT.brands
        for post in _day(rng, name, last_day, days_ago)
    ]
    if now:
        rows = [post for post in rows if post[0] < now] + list(_surge(rng, now))
    posts = pl.DataFrame(rows, _COLUMNS, orient="row", infer_schema_length=None)
    return posts.sort("created_at", maintain_order=True).with_row_index("id", 1).cast({"id": str})


def _day(rng: random.Random, name: str, last_day: date, days_ago: int) -> Iterator[Post]:
    brand, day = SCRIPT.brands[name], last_day - timedelta(days_ago)
    busy = rng.lognormvariate(0, 0.12)
    for subject in brand.subjects.values():
        rate = busy * subject.posts_on(days_ago)
        elapsed = 0.0  # of the day
        while rate and (elapsed := elapsed + rng.expovariate(rate)) < 1:
            version = _version(rng, brand, days_ago - elapsed)
            if subject.version in (None, version):
                at = datetime.combine(day, time(), UTC) + timedelta(seconds=int(elapsed * 86_400))
                yield _post(rng, name, subject, at, version)


def _surge(rng: random.Random, now: datetime) -> Iterator[Post]:
    for name, brand in SCRIPT.brands.items():
        for subject in brand.subjects.values():
            for _ in range(SURGE_POSTS * subject.under_way):
                yield _post(rng, name, subject, now - rng.random() * SURGE_LENGTH, None)


def _version(rng: random.Random, brand: Brand, days_ago: float) -> str | None:
    """The newest version that has reached this user. A fifth of them are slow to update."""
    delay = rng.uniform(0, ROLLOUT_DAYS * (5 if rng.random() < 0.2 else 1))
    out = [version for version, released in brand.releases.items() if released - delay >= days_ago]
    return out[-1] if out else None


def _post(
    rng: random.Random, name: str, subject: Subject, at: datetime, version: str | None
) -> Post:
    stars = rng.choice(subject.stars)
    wordings = [rng.choice(subject.wordings)]
    if not subject.spam and rng.random() < 0.7:
        wordings.append(rng.choice(SCRIPT.asides["high" if stars > 3 else "low"]))
    sentences = [_CHOICE.sub(lambda found: rng.choice(found[1].split("|")), w) for w in wordings]
    text = " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
    author = (
        rng.randrange(SPAM_ACCOUNTS) if subject.spam else rng.randrange(SPAM_ACCOUNTS, ACCOUNTS)
    )
    return at, name, text, stars, f"user{author}", version
