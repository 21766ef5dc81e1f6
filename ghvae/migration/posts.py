"""Fill in what older formats left unsaid about posts, topics and erasures."""

from datetime import date

import polars as pl
from msgspec import Struct

from ghvae import sql
from ghvae.ingest.rescore import rescore_posts
from ghvae.ingest.topic_scoring import Followed
from ghvae.readers.topic_scale import BY_NAMES, UPGRADED
from ghvae.run import Run
from ghvae.sentiment.language import languages
from ghvae.sentiment.scorers import MULTILINGUAL, newest
from ghvae.store.session import literal, typed
from ghvae.store.transaction import Transaction

_WITHOUT_LANGUAGE = "import_id is null and language is null and text is not null"
# A rejected row used to be kept whole, with the columns that its import left out.
_MAY_BE_PERSONAL = f"raw is not null and digest in ({sql.relation('migration/personal_rows')})"


class _Erased(Struct, frozen=True):
    text_erased_before: date | None = None


def convert(db: Transaction) -> None:
    _note_scales(db)
    _note_erased_text(db)
    _find_languages(db)
    db.update("rejected_rows", {"raw": "'(not kept)'"}, _MAY_BE_PERSONAL)


def update_scorers(run: Run) -> None:
    """Every topic keeps its scorer. Format 1's scoring has no version, and moves to the newest."""
    with run.home.writing() as db:
        groups = db.rows(sql.relation("migration/unversioned_scorers"))
        # The default has changed, and the person has not: a plain `rescore` must not follow it.
        if run.settings.scorer == MULTILINGUAL:
            db.save(Followed(MULTILINGUAL))
    for group in groups:
        rescore_posts(run, group["topics"], group["scorer"])
        with run.home.writing() as db:  # a topic with no text left still needs one for new posts
            version = literal(newest(group["scorer"], db.home).version)
            unversioned = f"scorer = {literal(group['scorer'])} and scorer_version is null"
            db.update("topics", {"scorer_version": version}, unversioned)


def _note_scales(db: Transaction) -> None:
    """Readers go on as before in a topic with a note, since a change would look like drift."""
    notes = {"by_names": BY_NAMES, "upgraded": UPGRADED}
    db.upsert("topics", db.frame(sql.relation("migration/scales"), notes))


def _note_erased_text(db: Transaction) -> None:
    day = db.load(_Erased).text_erased_before or db.value(sql.relation("migration/erased_text"))
    if day:
        db.upsert("forgotten", [{"digest": "text", "topic": None, "text_before": day}])


def _find_languages(db: Transaction) -> None:
    for part in db.holding("posts", _WITHOUT_LANGUAGE):
        posts = db.scan("posts", [part])
        found = db.frame(f"select distinct text from {posts} where {_WITHOUT_LANGUAGE}")
        found = found.with_columns(found=pl.col("text").map_batches(languages, pl.String))
        filled = "own.* replace (coalesce(language, found) as language)"
        rows = f"select {filled} from {posts} as own left join found using (text)"
        draft = db.write(f"select {typed('posts')} from ({rows}) order by day", found=found)
        db.swap("posts", [part], draft)
