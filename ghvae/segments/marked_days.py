"""Keep `marked_days` true to the known days and the marks, and rescore the days that it changes."""

from collections.abc import Sequence

import polars as pl

from ghvae import sql
from ghvae.segments.settings import KnownDays
from ghvae.store.transaction import Transaction

_KNOWN = {"topic": pl.String, "first_day": pl.Date, "last_day": pl.Date, "note": pl.String}

# Once its event has ended or is withdrawn, a mark keeps its days, whatever rescoring then does.
_CLOSED_MARKS = """
select mark.* replace (
    greatest(mark.started_on, coalesce(event.ended_on, built_through)) as ended_on
)
from marks as mark join topics using (topic) left join drift_events as event using (event_id)
where mark.ended_on is null and (event.ended_on is not null or event.event_id is null)
"""
_CHANGED = """
select topic, day, old.learn is distinct from new.learn
    and day between first_day and greatest(last_day, built_through) as rescore
from marked_days as old full join new using (topic, day) left join topics using (topic)
where (old.learn, old.alert, old.note) is distinct from (new.learn, new.alert, new.note)
"""


def update_marked_days(db: Transaction, known_days: Sequence[KnownDays]) -> None:
    if not (known_days or db.count("marks") or db.count("marked_days")):
        return
    if db.count("marks"):
        db.upsert("marks", db.frame(_CLOSED_MARKS))
    rows = [(k.topic, k.first_day, k.last_day or k.first_day, k.note) for k in known_days]
    new = db.frame(
        sql.relation("segments/marked_days"), known=pl.DataFrame(rows, _KNOWN, orient="row")
    )
    changed = db.frame(_CHANGED, new=new)
    if len(changed):
        db.swap("marked_days", db.parts("marked_days"), None)
        db.append("marked_days", "from new order by day, topic", new=new)
        db.upsert("unbuilt", changed.filter("rescore").select("topic", "day"))
