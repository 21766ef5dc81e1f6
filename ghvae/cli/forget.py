"""`ghvae forget`."""

from datetime import datetime
from pathlib import Path

import click

from ghvae.errors import InputError
from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain


@click.command()
@home_option
@click.option("--id", "ids", multiple=True, help="Erase the posts with this id; may be repeated.")
@click.option("--author", "authors", multiple=True, help="Erase this author's posts, for good.")
@click.option(
    "--text-before",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Erase the text, link, reach and attributes of posts before this day. Sentiment stays.",
)
@click.option("--topic", help="Erase in this topic only; default: in all.")
@click.option(
    "--at",
    type=click.DateTime(["%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%S.%f%z"]),
    metavar="TIME",
    help="The post's time with its offset, where different posts have the --id.",
)
@click.option("--dry-run", is_flag=True, help="Show what it would erase; write nothing.")
def forget(
    home: Path,
    ids: tuple[str, ...],
    authors: tuple[str, ...],
    text_before: datetime | None,
    topic: str | None,
    at: datetime | None,
    dry_run: bool,
) -> None:
    """Erase posts by id or author, or the text of old posts. They do not come back."""
    from ghvae.store.home import Home

    if not (ids or authors or text_before):
        raise InputError("Say what to erase, with --id, --author or --text-before.")
    if not all(name.strip("@ \t") for name in ids + authors):
        raise InputError("An --id or --author is empty. Nothing was erased.")
    if at and not ids:
        raise InputError("--at chooses among the posts of an --id. Nothing was erased.")
    Home(home).require()

    from ghvae.flows.runs import command
    from ghvae.ingest.copies import listed, outside_the_home
    from ghvae.ingest.forget import Request, forget_posts, preview

    day = text_before.date() if text_before else None
    request = Request([name.strip() for name in ids], authors, day, topic, at)
    if dry_run:
        with Home(home).reading() as db:
            erased = preview(db, request)
    else:
        with command(home, "forget") as run:  # without its arguments, which would be stored
            erased = forget_posts(run, request)
    lines = [
        f"{'Would erase' if dry_run else 'Erased'} {erased.posts:,} posts, the text of "
        f"{erased.texts:,} others and {erased.rejected:,} rejected rows.",
        *listed("Topics", erased.topics),
        *listed("Your own files are not changed. The posts came from", erased.sources),
        *outside_the_home(home),
    ]
    click.echo("\n".join(map(plain, lines)))
