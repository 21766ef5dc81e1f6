"""`ghvae status`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from ghvae.config import load_settings
from ghvae.terminal.options import home_option
from ghvae.terminal.output import as_json, plain, write_table

SHOWN = 20  # rows of each part; the JSON has all
_PARTS = {
    "sources": ("source", "last_polled_at", "last_post_at", "stale"),
    "topics": ("topic", "scorer", "last_post_on", "scored_through", "stale"),
    "open_events": ("topic", "detected_on", "summary"),
    "runs": ("flow", "started_at", "outcome", "posts_stored", "days_scored"),
}


@click.command()
@home_option
@click.option("--json", "json", is_flag=True, help="Print one JSON object.")
@click.option("--format", "form", type=click.Choice(["table", "json"]), hidden=True)
def status(home: Path, json: bool, form: str | None) -> None:
    """Show how fresh each source and topic is. Exits 1 if something is stale."""
    from ghvae.operations.status import home_status
    from ghvae.store.home import Home

    found = home_status(Home(home), load_settings(home))
    if json or form == "json":
        click.echo(as_json(found, indent=2))
    else:
        _show(found)
    if found["stale"]:
        raise click.exceptions.Exit(1)


def _show(found: dict[str, Any]) -> None:
    click.echo(f"{found['home']}: {found['posts']:,} posts")
    if champion := found["champion"]:
        through = champion["trained_through"]
        trained = f"trained through {through}" if through else "untrained"
        click.echo(f"Champion: version {champion['model_version']}, {trained}")
    for part, columns in _PARTS.items():
        rows = sorted(found[part], key=lambda row: not row.get("stale"))
        more = f" ({SHOWN} of {len(rows):,})" if len(rows) > SHOWN else ""
        click.echo(f"\n{part.replace('_', ' ').capitalize()}{more if rows else ': none'}")
        if rows:
            write_table(columns, ([_brief(row[name]) for name in columns] for row in rows[:SHOWN]))
    click.echo()
    for problem in found["problems"][:SHOWN]:
        click.echo(plain(f"Stale: {problem}"))
    if not found["problems"]:
        click.echo("Nothing is stale.")


def _brief(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:%Y-%m-%d %H:%M} UTC" if isinstance(value, datetime) else value
