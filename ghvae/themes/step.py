"""Bring the themes and releases up to date with the days whose posts changed."""

from datetime import date
from functools import partial, reduce

import msgspec
import polars as pl

from ghvae.run import Run
from ghvae.sentiment.cleaning import clean
from ghvae.store.shares import by_topic
from ghvae.store.transaction import Transaction
from ghvae.themes.corrections import judge_again
from ghvae.themes.counts import count_days, summarise
from ghvae.themes.follow import Followed
from ghvae.themes.placing import place_posts, withdraw_posts
from ghvae.themes.releases import count_versions, judge_releases
from ghvae.themes.settings import MAX_TITLE
from ghvae.themes.spans import Span, query, with_text_and_vectors
from ghvae.themes.tables import TITLES
from ghvae.themes.titles import MOST_BACKGROUND, Titler
from ghvae.workers import Workers, locally

TITLE_POSTS = 100  # of a theme, that its title is chosen from
TYPICAL = 3  # the power of a post's fit that is its weight in the title
KEPT = ("vectors", "topic_spaces", "theme_centres")  # a home without these has no themes


class Themed(msgspec.Struct, frozen=True):
    # The parts of `posts` and `vectors` that the themes follow, with the days of each.
    themed_parts: dict[str, tuple[date, date]] = msgspec.field(default_factory=dict)


def update_themes(run: Run, workers: Workers = locally) -> None:
    """With nothing new, this reads no table and commits nothing."""
    with run.home.writing() as db:
        seen = db.load(Themed).themed_parts
        parts = {
            part.name: (part.first_day or date.min, part.last_day or date.max)
            for part in (*db.parts("posts"), *db.parts("vectors"))
        }
        changed = [Span(*(seen | parts)[name]) for name in seen.keys() ^ parts.keys()]
        followed = Followed.of(run.settings)
        is_redefined = followed != db.load(Followed)
        if not (changed or is_redefined):
            return
        db.save(Themed(parts))
        db.save(followed)
        span = Span() if is_redefined else reduce(Span.__or__, changed)

        themed: set[str] = set()
        if run.settings.follow or any(map(db.count, KEPT)):
            span = withdraw_posts(db, span)
            span.view(db, "vectors")
            embedded = db.frame("select distinct topic from span_vectors order by topic")
            for placed in by_topic(db, workers, partial(place_posts, span=span), embedded):
                span |= placed
            span.view(db, "segments", "theme_days")
            topics = db.frame(query("changed_topics"))
            untitled = db.frame(query("untitled"), wanted=topics).group_by("topic").agg("theme_id")
            by_topic(db, workers, _give_titles, untitled)
            count_days(db, run.settings, span)
            summarise(db, topics)
            if is_redefined:
                judge_again(db, topics)
            themed = set(topics["topic"])
        judge_releases(db, themed | count_versions(db, span))


def _give_titles(db: Transaction, untitled: pl.DataFrame) -> None:
    """Title the new themes, and those whose quoted post is gone. The others keep their titles."""
    for (topic,), themes in untitled.explode("theme_id").group_by("topic"):
        asked = {"topic": topic, "most": TITLE_POSTS}
        members = with_text_and_vectors(db, db.frame(query("drawn_posts"), asked, wanted=themes))
        if members.is_empty():
            continue
        Span.of(members["day"]).view(db, "posts")
        usual = db.frame(query("usual_posts"), asked | {"most": MOST_BACKGROUND})
        titler, rows = Titler(usual["text"]), []
        for own in members.partition_by("theme_id"):
            own = own.with_columns(weight=pl.col("fit") ** TYPICAL)
            text, row = titler.title(own) or (clean(own["text"])[0][:MAX_TITLE], 0)  # emoji
            rows.append(own.row(row, named=True) | {"title": text})
        db.upsert("theme_titles", pl.DataFrame(rows, TITLES.polars()))
