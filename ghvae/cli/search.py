"""`ghvae search`."""

from datetime import date
from pathlib import Path

import click

from ghvae.config import load_settings
from ghvae.terminal.days import DAY
from ghvae.terminal.frames import format_option, reading, write_frame
from ghvae.terminal.options import home_option


@click.command()
@click.argument("query")
@click.option("--topic", metavar="NAME", help="Search only this topic.")
@click.option("--since", type=DAY, help="Search posts from this day.")
@click.option("--until", type=DAY, help="Search posts through this day.")
@click.option("--limit", default=20, show_default=True, help="The most posts to print.")
@format_option
@home_option
def search(
    query: str,
    topic: str | None,
    since: date | None,
    until: date | None,
    limit: int,
    form: str,
    home: Path,
) -> None:
    """Find posts by meaning and by words, best first."""
    from ghvae.themes.search import search

    with reading(home) as db:
        posts = search(db, load_settings(home), query, topic, since, until, limit)
    write_frame(posts.drop("post_id", "url") if form == "table" else posts, form)
