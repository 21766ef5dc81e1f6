"""`ghvae forget`."""

from datetime import datetime
from pathlib import Path

import click

from ghvae.errors import InputError
from ghvae.terminal.options import home_option


@click.command()
@home_option
@click.option("--id", "ids", multiple=True, help="Erase the posts with this id; may be repeated.")
@click.option("--author", "authors", multiple=True, help="Erase this author's posts, for good.")
@click.option(
    "--text-before",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Erase the text of posts before this day. Their sentiment stays.",
)
def forget(
    home: Path, ids: tuple[str, ...], authors: tuple[str, ...], text_before: datetime | None
) -> None:
    """Erase posts by id or author, or the text of old posts. They do not come back."""
    from ghvae.store.home import Home

    if not (ids or authors or text_before):
        raise InputError("Say what to erase, with --id, --author or --text-before.")
    if not all(name.strip("@ \t") for name in ids + authors):
        raise InputError("An --id or --author is empty. Nothing was erased.")
    Home(home).require()

    from ghvae.operations.forget import forget_posts
    from ghvae.steps.publish.results import publish, running

    with running(home, "forget") as run:
        day = text_before.date() if text_before else None
        erased = forget_posts(run, [name.strip() for name in ids], authors, day)
        publish(run)
    click.echo(
        f"Erased {erased.posts:,} posts, the text of {erased.texts:,} others and "
        f"{erased.rejected:,} rejected rows. Your own files and backups still have them."
    )
