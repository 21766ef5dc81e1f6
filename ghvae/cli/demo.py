"""`ghvae demo`."""

import tempfile
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from ghvae.config import load_settings
from ghvae.errors import HomeError
from ghvae.server.orchestrate import call_flow, finish
from ghvae.terminal.options import home_option


@click.command()
@home_option
def demo(home: Path) -> None:
    """Run the whole pipeline on simulated posts. Needs no network."""
    from ghvae.evaluation.simulate import demo_posts
    from ghvae.steps.ingest.files import DEMO_FILE
    from ghvae.store.home import Home

    settings = load_settings(home)
    yesterday = datetime.now(ZoneInfo(settings.timezone)).date() - timedelta(1)
    with Home(home).reading() as db:
        # A second demo simulates the same days, so that it adds nothing.
        last_day = db.state.get("simulated")
        if settings.sources or (db.count("posts") and not last_day):
            raise HomeError(
                f"{home} is a home for your own posts. Give the demo another, "
                "as in `ghvae demo --home demo-home`."
            )
    with Home(home).writing() as writer:
        last_day = writer.state.setdefault("simulated", yesterday.isoformat())
    click.echo("The posts of this demo are simulated.")
    with tempfile.TemporaryDirectory() as folder:
        posts = Path(folder, DEMO_FILE)
        demo_posts(date.fromisoformat(last_day)).write_parquet(posts)
        finish(call_flow("daily", home, paths=[str(posts)]))
