"""Small homes. Most have scores and events placed by the test, so that it knows every figure."""

import random
from datetime import UTC, date, datetime, time, timedelta

import polars as pl

from ghvae.evidence.step import explain_events
from ghvae.store.home import Home

FIRST = date(2024, 3, 1)
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("ar", "el", "in", "ou") for c in "dkmpt"]


def day(number):
    return FIRST + timedelta(number)


def chatter(number, n, topic="acme", mood=0.3, extra="", **fixed):
    """A day's posts: each of random words, by an author of its own."""
    rng = random.Random(f"{topic}{number}{mood}{extra}{fixed}")
    posts = []
    for _ in range(n):
        words = rng.sample(WORDS, 10)
        words.insert(rng.randrange(10), extra)
        sentiment = round(min(1, max(-1, rng.gauss(mood, 0.2))), 3)
        post = {
            "id": str(rng.getrandbits(60)),
            "topic": topic,
            "created_at": datetime.combine(day(number), time(rng.randrange(24)), UTC),
            "day": day(number),
            "text": " ".join(filter(None, words)),
            "author": f"user{rng.getrandbits(30)}",
            "sentiment": sentiment,
        } | fixed
        posts.append(post | {"intensity": abs(post["sentiment"] or 0)})
    return posts


def calm(days=28, n=40, **more):
    return [post for number in range(days) for post in chatter(number, n, **more)]


def event(first, last, topic="acme", **changes):
    state = "recovered" if changes.get("ended_on", True) else "open"
    return {
        "event_id": f"{topic}-{first}",
        "topic": topic,
        "started_on": day(first),
        "detected_on": day(first),
        "ended_on": day(last),
        "last_day": day(last),
        "latest_day": day(last),
        "signals": ["mood"],
        "kind": "spike",
        "direction": "down",
        "size": -0.4,
        "p_value": 1e-7,
        "state": state,
        "posts_during": 40,
        "title": f"Trouble at {topic}",
        "summary": f"Trouble at {topic}. Sentiment about {topic} fell.",
    } | changes


def make_home(path, posts, events=(), **tables):
    """The first seven days of each topic are warming up, and an event's days are drift."""
    drifted = pl.DataFrame(
        [
            (e["topic"], e["started_on"] + timedelta(n), e["p_value"], e["direction"])
            for e in events
            for n in range((e["last_day"] - e["started_on"]).days + 1)
        ],
        schema={"topic": pl.String, "day": pl.Date, "p": pl.Float64, "way": pl.String},
        orient="row",
    )
    home = Home(path)
    with home.writing() as db:
        db.upsert("posts", posts)
        scores = """
            select topic, day, count(*) as n_posts, avg(sentiment) as mean_sentiment,
                day - min(day) over (partition by topic) as age,
                if(age >= 7, coalesce(p, 0.5), null) as p_value,
                if(p_value is null, null, 0.3) as expected_sentiment,
                expected_sentiment - 0.1 as expected_low, expected_sentiment + 0.1 as expected_high,
                case when p_value is null then 'warming_up' when p is null then 'stable'
                    else 'drift' end as status, coalesce(way, 'down') as direction
            from posts left join drifted using (topic, day) group by topic, day, p, way"""
        db.upsert("drift_scores", db.frame(scores, drifted=drifted))
        segments = """
            select topic, day, count(*) as n_posts, count(sentiment) as n_scored,
                sum(sentiment) as sum_polarity
            from posts group by topic, day"""
        db.upsert("segments", db.frame(segments))
        topics = """
            select topic, min(day) as first_day, max(day) as last_day, max(day) as scored_through
            from posts group by topic"""
        db.upsert("topics", db.frame(topics))
        for table, rows in tables.items():
            db.upsert(table, rows)
        if events:
            db.upsert("drift_events", events)
            db.upsert("drift_evidence", explain_events(db, pl.DataFrame(events)))
    return home
