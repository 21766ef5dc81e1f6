"""`ghvae demo`."""

import tempfile
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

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
    from ghvae.ingest.files import DEMO_FILE
    from ghvae.store.home import Home

    settings = load_settings(home)
    now = datetime.now(UTC).replace(microsecond=0)
    yesterday = now.date() - timedelta(1)  # the simulated days are UTC's
    with Home(home).reading() as db:
        # A second demo simulates the same days, so that it adds nothing.
        last_day = db.state.get("simulated")
        if settings.sources or (db.count("posts") and not last_day):
            raise HomeError(
                f"{home} is a home for your own posts. Give the demo another, "
                "as in `ghvae demo --home demo-home`."
            )
    with Home(home).writing() as writer:
        if not last_day:
            writer.state.update(simulated=yesterday.isoformat(), simulated_at=now.isoformat())
        last_day, until = writer.state["simulated"], writer.state.get("simulated_at")
    click.echo("The posts of this demo are simulated.")
    with tempfile.TemporaryDirectory() as folder:
        posts = Path(folder, DEMO_FILE)
        simulated_at = datetime.fromisoformat(until) if until else None
        demo_posts(date.fromisoformat(last_day), now=simulated_at).write_parquet(posts)
        finish(call_flow("daily", home, paths=[str(posts)]))
