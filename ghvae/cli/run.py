"""`ghvae run`."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click

from ghvae.config import Settings, load_settings, settings_from
from ghvae.errors import InputError
from ghvae.readers.options import ReadOptions
from ghvae.server.orchestrate import call_flow, finish
from ghvae.terminal.options import export, flags, home_option
from ghvae.terminal.output import plain, write_table

log = logging.getLogger(__name__)

SETTINGS = ("scorer", "false_alarm_rate", "min_posts")
TRIED_FIRST = 5  # files that are opened before anything is started or written
SHOWN_ROWS, SHOWN_NAMES = 5, 5


@click.command()
@click.argument("paths", nargs=-1)
@home_option
@click.option(
    "--dry-run",
    is_flag=True,
    help="Show how the files would be read, and what exclusions would take; write nothing.",
)
@flags(ReadOptions)
@flags(Settings, *SETTINGS)
def run(paths: tuple[str, ...], home: Path, dry_run: bool, **given: Any) -> None:
    """Ingest files and the configured sources, train if due, score and publish.

    PATHS are files, folders, zips or globs.
    """
    export(given, *SETTINGS)
    options = {key: value for key, value in given.items() if value is not None}
    settings, reading = load_settings(home), settings_from(options, ReadOptions)

    def check() -> None:
        from ghvae.sentiment.scorers import check_scorer
        from ghvae.store.home import Home

        check_scorer(settings.scorer, home)
        if paths:
            _try_reading(paths, reading, settings, home, show=dry_run)
        elif options or (dry_run and not Home(home).exists()):
            flag = "--" + next(iter(options), "dry_run").replace("_", "-")
            raise InputError(f"{flag} is about the files that you name, and none is named.")
        elif not settings.sources and not Home(home).exists():
            raise InputError(
                "There is nothing to read. Name a file, as in `ghvae run posts.csv`, add "
                f"[[sources]] to {home / 'ghvae.toml'}, or try `ghvae demo`."
            )

    if dry_run:
        from ghvae.ingest.preview import preview_run
        from ghvae.store.home import Home

        check()
        for line in preview_run(Home(home), settings, paths, reading):
            click.echo(plain(line))
    else:
        finish(call_flow("daily", home, check, paths=list(paths), options=options))


def _try_reading(
    paths: Sequence[str], options: ReadOptions, settings: Settings, home: Path, show: bool
) -> None:
    from ghvae.ingest.files import named_files, reading_context
    from ghvae.readers.paths import find
    from ghvae.readers.read import read_file
    from ghvae.store.home import Home

    context = reading_context(settings, Home(home))
    if others := [path.name for written in paths for path in find(written).passed_over]:
        more = f" and {len(others) - SHOWN_NAMES:,} more" if len(others) > SHOWN_NAMES else ""
        log.warning("Not read, for their suffix: %s%s.", ", ".join(others[:SHOWN_NAMES]), more)
    for file in islice(named_files(paths, options), None if show else TRIED_FIRST):
        reading, batches = read_file(file.path, options, context)
        batch = next(iter(batches), None)
        if not show:
            continue
        click.echo(plain(file.name))
        for line in reading.lines():
            click.echo(plain(f"  {line}"))
        for warning in reading.warnings:
            log.warning("%s", warning)
        if batch:
            _show(batch, settings if reading.sentiment_from == "text" else None, home)


def _show(batch: Any, scoring: Settings | None, home: Path) -> None:
    """The first posts and rejected rows. With `scoring`, the texts are scored first."""
    import polars as pl

    from ghvae.sentiment import masking, scorer, scorers

    posts = batch.posts.head(SHOWN_ROWS)
    if scoring:
        names = masking.names_of(posts["topic"].unique(), scoring)
        scored = scorer.score_posts(scorers.default_model(scoring, home), posts, names)
        posts = posts.with_columns(scored["sentiment"])
    posts = posts.select(
        "id", "topic", "created_at", "sentiment", "author", pl.col("text").str.head(60)
    )
    rejected = pl.DataFrame(batch.rejected.slice(0, SHOWN_ROWS)).rename({"line": "rejected line"})
    for table in (posts, rejected):
        if len(table):
            click.echo()
            write_table(table.columns, table.rows())
    click.echo()
