"""Upgrade a home in one commit, so that a kill leaves the old home or the new one.

What people gave it is converted, and every result is then worked out again by today's code. A new
table or column therefore needs nothing here. Each part goes by what it finds, not by the format,
since a home of format 2 may hold topics and models of format 1.
"""

import logging
import re

from msgspec import Struct, field
from msgspec.structs import replace

from ghvae import sql
from ghvae.alerts.outbox import catch_up
from ghvae.config import FILE_NAME, Settings, load_settings
from ghvae.flows.pipeline import update
from ghvae.migration import models, posts, servers
from ghvae.run import Run
from ghvae.store import warehouse
from ghvae.store.checksums import checksum
from ghvae.store.files import write_atomically
from ghvae.store.home import Home
from ghvae.store.judged_days import note_judged_days
from ghvae.store.manifest import FORMAT
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

_UNUSED_STATE = (
    *("warehouse", "exports", "posts_of_format_1", "erased_by_format_1", "text_erased_before"),
    *("languages_told", "first_revisions", "faults", "copies_failing_since"),
)
# What comes before the key: its line's indent, or all of `[schedule]` up to it.
_SCHEDULE_INGEST = re.compile(
    rb"(?ms)^([ \t]*(?=schedule\.ingest\b)|\s*\[schedule\](?:(?!^\s*\[).)*?^[ \t]*(?=ingest\b))"
)


class _Scored(Struct, frozen=True):
    scored_with: dict[str, int | float] = field(default_factory=dict)


def migrate(home: Home) -> None:
    """For the holder of the home's lock."""
    log.info("Upgrading %s to format %s. Its history is scored again, once.", home.path, FORMAT)
    _drop_removed_settings(home)
    servers.clear_prefect(home.path)
    servers.drop_our_requirement(home.path)
    with home.working("upgrade"):
        with home.one_commit():
            with home.writing() as db:
                run = Run(home, _settings_of_the_past(db), "rescore")
                _convert_manifest(db)
                note_judged_days(db)
                posts.convert(db)
                models.replace_unreadable(run, db)
                db.append("unbuilt", sql.relation("migration/days"))
                for key in _UNUSED_STATE:
                    db.manifest.state.pop(key, None)
            posts.update_scorers(run)
            update(run)
            with home.writing() as db:
                catch_up(db, run.settings)
        warehouse.publish(home)
        home.finish()


def _drop_removed_settings(home: Home) -> None:
    """`schedule.ingest` gave way to `schedule.poll_minutes`."""
    path = home.path / FILE_NAME
    text = path.read_bytes() if path.exists() else b""
    changed = _SCHEDULE_INGEST.sub(rb"\1# ", text)
    if changed != text:
        write_atomically(path.resolve(), changed)
        log.warning("`schedule.ingest` is gone. Polls now follow `schedule.poll_minutes`.")


def _settings_of_the_past(db: Transaction) -> Settings:
    """A setting that was changed since the last run holds for new days only, as it always does.

    Embedding is slow and needs a download, so it is left to the next run, which can resume it.
    """
    settings = load_settings(db.home)
    timezone = db.timezone if db.count("posts") else settings.timezone
    return replace(settings, timezone=timezone, encoder="off", **db.load(_Scored).scored_with)


def _convert_manifest(db: Transaction) -> None:
    listed = db.manifest
    listed.format = FORMAT
    listed.published_from = ""  # so that `ghvae sql` publishes, if we are killed before we do
    db.expire_retired()  # `undo` used to leave its posts in them
    for parts in listed.tables.values():
        parts[:] = [replace(part, checksum=checksum(db.folder / part.name)) for part in parts]
