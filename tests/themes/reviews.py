"""Reviews whose themes are known, and the steps up to the themes."""

import random
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta

import polars as pl

from ghvae.flows.pipeline import run_stages
from ghvae.flows.runs import running
from ghvae.readers.options import ReadOptions
from ghvae.store.home import Home
from tests.pipeline import day, saved

ADS, LOGIN = "Far too many loud adverts", "Cannot log into my account"
PRAISE, CRASH = "Lovely films and great series", "Player crashes when casting video"
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("ar", "el", "in", "ou") for c in "dkmpt"]


def said(phrase, days, a_day, stars=1, **columns):
    """Reviews with the phrase and two words of their own. Their ids begin with the phrase."""
    rng = random.Random(f"{phrase}{days}{columns}")
    return [
        {
            "id": f"{phrase}:{rng.getrandbits(40)}",
            "topic": "app",
            "created_at": datetime.combine(day(number), time(), UTC)
            + timedelta(seconds=rng.randrange(86_400)),
            "text": ". ".join(
                filter(None, [phrase, " ".join(rng.sample(WORDS, 2 if phrase else 6))])
            ),
            "stars": stars,
        }
        | columns
        for number in days
        for _ in range(a_day)
    ]


def usual(days, **columns):
    """Ten reviews a day: of three themes, and two that are in none."""
    kinds = ((ADS, 2, 2), (LOGIN, 1, 1), (PRAISE, 5, 5), ("", 2, 3))
    return [post for text, n, stars in kinds for post in said(text, days, n, stars, **columns)]


def load(home, posts=None):
    """Store the posts, if any, and update the themes."""
    name = f"{len(list(home.parent.glob('*.parquet')))}.parquet"
    paths = [str(saved(pl.DataFrame(posts), home.parent / name))] if posts else []
    with running(home, "daily") as run:
        run_stages(run, ["ingest", "build"], paths=paths, options=ReadOptions())
    return home


@contextmanager
def changing(home):
    """A run for a change, after which the themes are updated."""
    with running(home, "change") as run:
        yield run
        run_stages(run, ["build"])


def read(home, sql):
    with Home(home).reading() as db:
        return db.frame(sql)


def themes(home):
    return {row["title"]: row for row in read(home, "from themes").to_dicts()}


def sizes(home):
    return {title: row["n_posts"] for title, row in themes(home).items()}
