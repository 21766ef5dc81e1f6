"""Keep `posts.excluded_by` true to the rules: of new posts, and of all when a rule changes."""

from collections.abc import Iterator, Sequence

import polars as pl
from msgspec import Struct, field

from ghvae import sql
from ghvae.exclusions.rules import excluded_by
from ghvae.exclusions.settings import Exclusion
from ghvae.store.manifest import Part
from ghvae.store.session import Session, typed
from ghvae.store.transaction import Transaction

POSTS_AT_ONCE = 50_000

_OF_UNBUILT_DAYS = (
    "day between '{}' and '{}' and (topic, day) in (select (topic, day) from unbuilt)"
)


class AppliedRules(Struct, frozen=True):
    author_rules: list[str] = field(default_factory=list)  # the names of those that read no text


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
    db.save(AppliedRules([rule.name for rule in rules if not rule.reads_text]))


def judged_posts(
    db: Session, rules: Sequence[Exclusion], part: Part, where: str = "true"
) -> Iterator[pl.DataFrame]:
    """A part's posts in batches, each with `rule`: what its `excluded_by` should be."""
    # Erased text cannot be matched again, so its post stays excluded whatever becomes of the rule.
    by_text = ~pl.col("excluded_by").is_in(db.load(AppliedRules).author_rules)
    verdict = pl.coalesce(pl.when("is_erased", by_text).then("excluded_by"), excluded_by(rules))
    _view_part(db, part, where)
    db.execute("from forgotten limit 0")  # makes the view that the query names
    posts = db.connection.sql(sql.relation("exclusions/judged_posts"))
    for batch in posts.to_arrow_reader(POSTS_AT_ONCE):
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
    _view_part(db, part)
    rows = f"select {typed('posts')} from ({sql.relation('exclusions/with_changes')})"
    db.swap("posts", [part], db.write(rows, changes=changes.select("row", "rule")))
    return changes.filter("moved").select("topic", "day").unique()


def _view_part(db: Session, part: Part, where: str = "true") -> None:
    posts = f"select *, file_row_number as row from {db.scan('posts', [part])} where {where}"
    db.execute(f"create or replace temp view part_posts as {posts}")
