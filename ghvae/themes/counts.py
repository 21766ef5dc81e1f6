"""Fill the published tables from the posts' placements, the settings and a person's corrections."""

from datetime import date, timedelta

import polars as pl

from ghvae.config import Settings
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction
from ghvae.themes.follow import declare_followed, followed_posts
from ghvae.themes.spans import Span, query

EXPECTED_FROM = timedelta(28)  # as in theme_days.sql


def count_days(db: Transaction, settings: Settings, span: Span) -> None:
    """Rebuild the span's rows of `post_themes` and `theme_days`."""
    followed = followed_posts(db, settings, declare_followed(db, settings), span)
    span.view(db, "placements")
    db.delete("post_themes", span.condition, since=span.first)
    db.append("post_themes", query("post_themes"), followed=followed, targets=merge_targets(db))

    span.view(db, "posts", "post_themes", "text_days")
    # A day's posts are expected from those of the days before, so later days change too.
    reach = Span(max(span.first, date.min + EXPECTED_FROM) - EXPECTED_FROM)
    reach.view(db, "theme_days", "segments")
    counts = db.frame(
        f"from ({query('day_counts')}) union all by name "
        f"select * exclude (expected_posts) from span_theme_days where not {span.condition}"
    )
    db.delete("theme_days", f"day >= '{span.first}'", since=span.first)
    db.append("theme_days", query("theme_days"), {"since": span.first}, counts=counts)


def summarise(db: Transaction, topics: pl.DataFrame) -> None:
    """Rebuild these topics' rows of `themes`."""
    db.execute(f"create or replace temp table totals as {query('totals')}", wanted=topics)
    rows = db.frame(query("themes"), wanted=topics, targets=merge_targets(db))
    # Events have copies of titles. One that is left without a title is explained again.
    outdated = db.frame(
        "select theme_id from themes semi join wanted using (topic) "
        "anti join titled using (theme_id, title, muted)",
        wanted=topics,
        titled=rows,
    )
    db.delete("themes", "topic in (select topic from wanted)", wanted=topics)
    db.append("themes", "from new", new=rows)
    if len(outdated):
        events = db.frame(query("outdated_events"), outdated=outdated)
        among = "event_id in (select event_id from events)"
        db.delete("drift_evidence", among, events=events)
        db.update("drift_events", {"title": "null"}, among, events=events)


def merge_targets(db: Session) -> pl.DataFrame:
    """Each merged theme, with the `target` that its chain of merges ends in."""
    merges = db.frame("select theme_id, merged_into from theme_corrections")
    known = set(db.frame("select theme_id from theme_centres")["theme_id"])
    into = {theme: target for theme, target in merges.drop_nulls().rows() if target in known}
    rows = []
    for theme, target in into.items():
        while target in into:
            target = into[target]
        rows.append((theme, target))
    return pl.DataFrame(rows, {"theme_id": pl.String, "target": pl.String}, orient="row")
