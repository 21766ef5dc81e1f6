"""Keep `posts.excluded_by` true to the rules: of new posts, and of all when a rule changes."""

from collections.abc import Iterator, Sequence

import polars as pl

from ghvae.exclusions.rules import covers, excluded_by
from ghvae.exclusions.settings import Exclusion
from ghvae.store.manifest import Part
from ghvae.store.session import Session, typed
from ghvae.store.transaction import Transaction

POSTS_AT_ONCE = 50_000

_OF_UNBUILT_DAYS = (
    "day between '{}' and '{}' and (topic, day) in (select (topic, day) from unbuilt)"
)
_WITH_CHANGES = """
select {columns} from (
    select old.* replace (if(changes.row is null, old.excluded_by, changes.rule) as excluded_by)
    from (select *, file_row_number as row from {part}) as old
    left join changes using (row)
)
"""


def apply_to_new_posts(db: Transaction, rules: Sequence[Exclusion]) -> None:
    if rules and db.count("unbuilt"):
        ((first, last),) = db.frame("select min(day), max(day) from unbuilt").rows()
        for part in db.parts("posts", first, last):
            _apply(db, rules, part, _OF_UNBUILT_DAYS.format(first, last))


def apply_to_history(db: Transaction, rules: Sequence[Exclusion]) -> None:
    """The days whose counted posts change are added to `unbuilt`."""
    days = [_apply(db, rules, part, "true") for part in db.parts("posts")]
    if days:
        db.upsert("unbuilt", pl.concat(days).unique())


def judged_posts(
    db: Session, rules: Sequence[Exclusion], part: Part, where: str = "true"
) -> Iterator[pl.DataFrame]:
    """A part's posts in batches, each with `rule`: what its `excluded_by` should be."""
    # Erased text cannot be matched again, so such a post stays with the rule that took it.
    erased = [
        pl.when(
            pl.col("text").is_null() & (pl.col("excluded_by") == rule.name) & covers(rule)
        ).then(pl.lit(rule.name))
        for rule in rules
        if rule.reads_text
    ]
    verdict = pl.coalesce(*erased, excluded_by(rules))
    text = "text" if rules else "null::varchar as text"
    query = f"""
        select file_row_number as row, topic, day, author, sentiment, excluded_by, {text}
        from {db.scan("posts", [part])} where {where}
    """
    db.execute("from unbuilt limit 0")  # makes the view that `where` may name
    for batch in db.connection.sql(query).to_arrow_reader(POSTS_AT_ONCE):
        yield pl.DataFrame(batch).with_columns(rule=verdict)


def _apply(db: Transaction, rules: Sequence[Exclusion], part: Part, where: str) -> pl.DataFrame:
    """Write the part again if need be. Return the days on which posts came in or went out."""
    before, now = pl.col("excluded_by"), pl.col("rule")
    found = [
        posts.filter(before.ne_missing(now)).select(
            "row", "rule", "topic", "day", moved=before.is_null() != now.is_null()
        )
        for posts in judged_posts(db, rules, part, where)
    ]
    if not any(len(batch) for batch in found):
        return pl.DataFrame(schema={"topic": pl.String, "day": pl.Date})
    changes = pl.concat(found)
    rows = _WITH_CHANGES.format(columns=typed("posts"), part=db.scan("posts", [part]))
    db.swap("posts", [part], db.write(rows, changes=changes.select("row", "rule")))
    return changes.filter("moved").select("topic", "day").unique()
