"""`ghvae demo`."""

import tempfile
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import click
from msgspec import Struct

from ghvae.config import load_settings
from ghvae.errors import HomeError
from ghvae.server.orchestrate import call_flow, finish
from ghvae.terminal.options import home_option


class Simulated(Struct, frozen=True):
    simulated: date | None = None  # the last whole day of the demo's posts
    simulated_at: datetime | None = None


@click.command()
@home_option
def demo(home: Path) -> None:
    """Run the whole pipeline on simulated reviews. Without a network, only themes are missing."""
    from ghvae.evaluation.simulate import demo_posts
    from ghvae.ingest.files import DEMO_FILE
    from ghvae.store.home import Home

    with Home(home).reading() as db:
        earlier = db.load(Simulated)
        if load_settings(home).sources or (db.count("posts") and not earlier.simulated):
            raise HomeError(
                f"{home} is a home for your own posts. Give the demo another, "
                "as in `ghvae demo --home demo-home`."
            )
    # A second demo simulates the same days, so that it adds nothing. The days are UTC's.
    now = earlier.simulated_at or datetime.now(UTC).replace(microsecond=0)
    last_day = earlier.simulated or now.date() - timedelta(1)
    with Home(home).writing() as writer:
        writer.save(Simulated(last_day, now))
    click.echo("The posts of this demo are simulated.")
    with tempfile.TemporaryDirectory() as folder:
        posts = Path(folder, DEMO_FILE)
        demo_posts(last_day, now=now).write_parquet(posts)
        finish(call_flow("daily", home, paths=[str(posts)]))
