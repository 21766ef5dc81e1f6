"""What a build tells the user about data and settings that it sets aside."""

import logging
from datetime import date

import polars as pl

from ghvae.config import Settings
from ghvae.names import nearest
from ghvae.store.session import Session

log = logging.getLogger(__name__)

_POSTS_OF_DAYS = """
select topic, day, n_posts from segments semi join outside using (topic, day) order by day, topic
"""


def of_strays(db: Session, new_days: pl.DataFrame, topics: pl.DataFrame, today: date) -> None:
    """Name the new posts that lie outside their topic's history, and old ones that now do."""
    day = pl.col("day")
    former_starts = topics.filter(pl.col("old_first_day") < pl.col("first_day"))
    outside = (
        pl.concat([new_days, former_starts.select("topic", day="old_first_day")])
        .join(topics, on="topic")
        .filter(~day.is_between("first_day", "last_day").fill_null(False))
        .select("topic", "day")
    )
    if outside.is_empty():
        return
    found = db.frame(_POSTS_OF_DAYS, outside=outside)
    for days, what, outcome in (
        (found.filter(day > today), "in the future", "not scored before their day"),
        (found.filter(day <= today), "far from the rest of their topic", "not scored"),
    ):
        if len(days):
            log.warning(
                f"Posts dated {what}: {days['n_posts'].sum():,}, such as on {days['day'][0]} in "
                f"{days['topic'][0]!r}. They are stored, and {outcome}."
            )


def of_incomplete_days(days: pl.DataFrame) -> None:
    if days.is_empty():
        return
    latest = days.sort("day", "topic").row(-1, named=True)
    others = f", as do {len(days) - 1:,} more topic-days" if len(days) > 1 else ""
    log.warning(
        f"{latest['day']} in {latest['topic']!r} lacks hours that usually have posts{others}. "
        "The mood of such an incomplete day is judged once the rest of it is loaded."
    )


def of_erased_text(db: Session, settings: Settings) -> None:
    erased_before = db.value("select max(text_before) from forgotten")
    if erased_before and any(rule.reads_text for rule in settings.exclude):
        log.warning(
            f"The text of posts before {erased_before} was erased, so a new or changed rule cannot "
            "take them. If it takes many later posts, that day may look like a change of mood."
        )


def of_unknown_topics(db: Session, settings: Settings) -> None:
    named = [(f"The rule {r.name!r}", topic) for r in settings.exclude for topic in r.topics]
    named += [("[[known_days]]", known.topic) for known in settings.known_days if known.topic]
    known = set(db.frame("select topic from topics")["topic"]) if named else set()
    for where, topic in named:
        if known and topic not in known:
            log.warning(
                f"{where} names the topic {topic!r}, which this home lacks. "
                f"The nearest is {nearest(topic, known)!r}."
            )
