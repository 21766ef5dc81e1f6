"""`ghvae rescore`."""

from pathlib import Path
from typing import Any

import click

from ghvae.config import Settings, load_settings
from ghvae.server.orchestrate import finish
from ghvae.terminal.options import export, flags, home_option

SETTINGS = ("false_alarm_rate", "min_posts")


@click.command()
@home_option
@click.option("--topic", "topics", multiple=True, help="Only this topic; may be repeated.")
@click.option("--scorer", help="Score the text with this. A topic with labels must be named.")
@flags(Settings, *SETTINGS)
def rescore(home: Path, topics: tuple[str, ...], scorer: str | None, **given: Any) -> None:
    """Compute everything again from the stored posts, after a change of settings or scorer."""
    from ghvae.operations.rescore import rescore_posts
    from ghvae.sentiment.scorers import check_scorer
    from ghvae.steps.publish.results import publish, running
    from ghvae.store.home import Home

    export(given, *SETTINGS)
    check_scorer(scorer or load_settings(home).scorer)
    Home(home).require()
    with running(home, "rescore") as run:
        changed = rescore_posts(run, topics, scorer)
        publish(run)
    for name in sorted(set(changed.values())):
        count = sum(new == name for new in changed.values())
        click.echo(f"Scorer   {name}, now for {count:,} more topic{'s' * (count != 1)}")
    finish(run)
