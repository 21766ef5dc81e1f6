"""`ghvae topics`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ghvae.config import FILE_NAME, load_settings
from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain

if TYPE_CHECKING:
    from ghvae.run import Run
    from ghvae.store.session import Session

log = logging.getLogger(__name__)

dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what it would touch; write nothing."
)


@click.group()
def topics() -> None:
    """Rename, merge or drop topics. `ghvae status` lists them."""


@topics.command()
@click.argument("old")
@click.argument("new")
@home_option
@dry_run_option
def rename(old: str, new: str, home: Path, dry_run: bool) -> None:
    """Give a topic another name. Its scores, event ids and marks stay."""
    from ghvae.ingest.topics import check_rename, contents, rename_topic

    with _changing(home, dry_run, "rename", old, new) as (db, run):
        check_rename(db, old, new)
        held = contents(db, old)
        if run:
            rename_topic(run, old, new)
    _tell(home, old, f"{'Would rename' if dry_run else 'Renamed'} {old!r} to {new!r}: {held}.")


@topics.command()
@click.argument("old", metavar="FROM")
@click.argument("into")
@home_option
@dry_run_option
def merge(old: str, into: str, home: Path, dry_run: bool) -> None:
    """Move a topic's posts into another with the same scorer and scale, and score that again."""
    from ghvae.ingest.topics import check_merge, contents, merge_topics

    with _changing(home, dry_run, "merge", old, into) as (db, run):
        check_merge(db, old, into)
        both = f"{old!r} ({contents(db, old)}) into {into!r} ({contents(db, into)})"
        if not run:
            return _tell(home, old, f"Would merge {both}, and score it again.")
        repeats = merge_topics(run, old, into)
    shared = f" Posts that both had, now stored once: {repeats:,}." if repeats else ""
    _tell(home, old, f"Merged {both}.{shared}", *run.notes)


@topics.command()
@click.argument("name")
@home_option
@dry_run_option
def drop(name: str, home: Path, dry_run: bool) -> None:
    """Delete a topic with its posts, results and marks. Its files may be loaded again."""
    from ghvae.ingest.copies import outside_the_home
    from ghvae.ingest.topics import contents, drop_topic, find_topic

    with _changing(home, dry_run, "drop", name) as (db, run):
        find_topic(db, name)
        held = contents(db, name)
        if run:
            drop_topic(run, name)
    dropped = f"{'Would drop' if dry_run else 'Dropped'} {name!r}: {held}."
    _tell(home, name, dropped, *outside_the_home(home))


@contextmanager
def _changing(path: Path, dry_run: bool, *words: str) -> Iterator[tuple["Session", "Run | None"]]:
    """The tables as they are, and the run that changes them, unless it is a dry one."""
    from ghvae.flows.runs import command
    from ghvae.store.home import Home

    Home(path).require()
    changing = nullcontext() if dry_run else command(path, "topics", *words)
    with changing as run, Home(path).reading() as db:
        yield db, run


def _tell(home: Path, old: str, *lines: str) -> None:
    from ghvae.ingest.topics import settings_naming

    for line in lines:
        click.echo(plain(line))
    if sections := settings_naming(load_settings(home), old):
        log.warning(
            f"{FILE_NAME} still names {old!r} under {', '.join(sections)}. "
            "Change that before the next run."
        )
