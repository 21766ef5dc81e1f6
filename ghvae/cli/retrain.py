"""`ghvae retrain`."""

from pathlib import Path

import click

from ghvae.config import load_settings
from ghvae.errors import GhvaeError, TrackingError
from ghvae.server.orchestrate import call_flow
from ghvae.terminal.options import home_option


@click.command()
@home_option
def retrain(home: Path) -> None:
    """Train a challenger now. If it wins, it scores the days to come."""
    from ghvae.store.home import Home

    load_settings(home)
    Home(home).require()
    run = call_flow("retrain", home, when="now")
    if run.tracking_error:
        raise TrackingError("No model was registered, because MLflow failed.")
    if not run.trainings:
        raise GhvaeError(
            "There are too few days to train on: a topic needs about four weeks. "
            "Until then, the pretrained model scores."
        )
    for row in run.trainings:
        click.echo(
            f"Version {row['model_version']}, trained through {row['trained_through']}: "
            f"{row['verdict']}. {row['reason']}"
        )
