"""Keep `marked_days` true to the known days and the marks, and rescore the days that it changes."""

from collections.abc import Sequence

import polars as pl

from ghvae import sql
from ghvae.segments.settings import KnownDays
from ghvae.store.transaction import Transaction

_KNOWN = {"topic": pl.String, "first_day": pl.Date, "last_day": pl.Date, "note": pl.String}


def update_marked_days(db: Transaction, known_days: Sequence[KnownDays]) -> None:
    if not (known_days or db.count("marks") or db.count("marked_days")):
        return
    if db.count("marks"):
        db.upsert("marks", db.frame(sql.relation("detection/events/closed_marks")))
    rows = [(k.topic, k.first_day, k.last_day or k.first_day, k.note) for k in known_days]
    new = db.frame(
        sql.relation("segments/marked_days"), known=pl.DataFrame(rows, _KNOWN, orient="row")
    )
    changed = db.frame(sql.relation("detection/events/changed_marks"), fresh=new)
    if len(changed):
        db.swap("marked_days", db.parts("marked_days"), None)
        db.append("marked_days", "from new order by day, topic", new=new)
        db.upsert("unbuilt", changed.filter("rescore").select("topic", "day"))
