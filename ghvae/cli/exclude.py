"""`ghvae exclude`."""

from pathlib import Path
from typing import Any

import click

from ghvae.config import FILE_NAME, load_settings, settings_from
from ghvae.errors import InputError
from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain


@click.command()
@home_option
@click.option("--dry-run", is_flag=True, help="Show what each rule would take; write nothing.")
@click.option("--word", "words", multiple=True, help="Try this word or phrase; may be repeated.")
@click.option("--author", "authors", multiple=True, help="Try this author; may be repeated.")
@click.option("--pattern", help="Try this regular expression.")
@click.option("--max-cashtags", type=int, help="Try this limit on a post's tickers.")
@click.option("--max-hashtags", type=int, help="Try this limit on a post's hashtags.")
@click.option("--topic", "topics", multiple=True, help="Try it on this topic; may be repeated.")
def exclude(home: Path, dry_run: bool, **conditions: Any) -> None:
    """Apply the [[exclude]] rules of ghvae.toml to all stored posts now, as the next run would.

    With --dry-run, the other flags try one more rule, and print it for ghvae.toml.
    """
    from ghvae.store.home import Home

    Home(home).require()
    rules = list(load_settings(home).exclude)
    given = {key: value for key, value in conditions.items() if value not in (None, ())}
    if given and not dry_run:
        raise InputError(
            f"Rules are kept in {FILE_NAME}. Add --dry-run to see what this one would take, and "
            "the lines to copy there."
        )

    from ghvae.exclusions.rules import as_toml
    from ghvae.flows.runs import command
    from ghvae.ingest.preview import preview_rules, require_topics

    if given:
        rules += settings_from({"exclude": [{"name": "new", **given}]}).exclude
        require_topics(Home(home), rules[-1].topics)
    for line in preview_rules(Home(home), rules):
        click.echo(plain(line))
    if given:
        click.echo(f"\nTo keep the rule, add it to {home / FILE_NAME}:\n\n{as_toml(rules[-1])}")
    if not dry_run:
        with command(home, "exclude") as run:
            pass  # every build brings the posts into line with the rules
        for line in (f"Days scored again: {run.days_scored:,}", *run.notes):
            click.echo(plain(line))
