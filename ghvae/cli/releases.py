"""`ghvae releases`."""

from pathlib import Path

import click

from ghvae.terminal.frames import format_option, reading, write_frame
from ghvae.terminal.options import home_option


@click.command()
@click.argument("topic")
@format_option
@home_option
def releases(topic: str, form: str, home: Path) -> None:
    """Which version made things worse, and with what complaint. The newest is first."""
    from ghvae.themes.listing import list_releases

    with reading(home) as db:
        rows = list_releases(db, topic)
    write_frame(rows.drop("topic", "theme_id") if form == "table" else rows, form)
