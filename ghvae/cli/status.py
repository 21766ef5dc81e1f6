"""`ghvae status`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from ghvae.errors import HomeError
from ghvae.terminal.options import home_option
from ghvae.terminal.output import as_json, plain, write_table

SHOWN = 20  # rows of each part; the JSON has all
_PARTS = {
    "open_events": ("event_id", "topic", "state", "alarmed_at", "severity", "summary"),
    "today": ("topic", "status", "n_posts", "expected_posts", "n_negative", "expected_negative"),
    "sources": ("source", "last_polled_at", "last_post_at", "stale"),
    "topics": ("topic", "scorer", "last_post_on", "scored_through", "stale"),
    "runs": ("flow", "started_at", "outcome", "posts_stored", "days_scored"),
}


@click.command()
@home_option
@click.option("--json", "json", is_flag=True, help="Print one JSON object.")
@click.option("--format", "form", type=click.Choice(["table", "json"]), hidden=True)
@click.option("--verify", is_flag=True, help="Check the warehouse and the exports too.")
def status(home: Path, json: bool, form: str | None, verify: bool) -> None:
    """Show open events, today so far, and how fresh each source and topic is.

    Exits 1 if something is stale, has failed or is damaged.
    """
    from ghvae.status.freshness import home_status
    from ghvae.store.home import Home
    from ghvae.store.manifest import RESTORE

    as_object = json or form == "json"
    # First, since the status itself cannot be read from a damaged table.
    if damage := Home(home).verify():
        if as_object:
            click.echo(as_json({"home": str(home), "stale": True, "problems": damage}, indent=2))
        raise HomeError("\n".join([*damage, "No run writes to a damaged home.", RESTORE]))
    found = home_status(Home(home))
    if verify and (damage := Home(home).verify(published=True)):
        found |= {"stale": True, "problems": damage + found["problems"]}
    elif verify:
        found["notices"].append("Every file matches its checksum.")
    if as_object:
        click.echo(as_json(found, indent=2))
    else:
        _show(found)
    if found["stale"]:
        raise click.exceptions.Exit(1)


def _show(found: dict[str, Any]) -> None:
    click.echo(f"{found['home']}: {found['posts']:,} posts")
    if champion := found["champion"]:
        through = champion["trained_through"]
        trained = f"trained through {through}" if through else champion["verdict"]
        click.echo(f"Champion: version {champion['model_version']}, {trained}")
    for part, columns in _PARTS.items():
        rows = sorted(found[part], key=lambda row: (not row.get("stale"), bool(row.get("retired"))))
        if not rows and part != "open_events":
            continue
        more = f" ({SHOWN} of {len(rows):,})" if len(rows) > SHOWN else ""
        click.echo(f"\n{part.replace('_', ' ').capitalize()}{more if rows else ': none'}")
        if rows:
            write_table(columns, ([_brief(row, name) for name in columns] for row in rows[:SHOWN]))
    click.echo()
    for notice in found["notices"][:SHOWN]:
        click.echo(plain(f"Note: {notice}"))
    for problem in found["problems"][:SHOWN]:
        click.echo(plain(f"Stale: {problem}"))
    if not found["problems"]:
        click.echo("Nothing is stale.")


def _brief(row: dict[str, Any], name: str) -> Any:
    value = row[name]
    if isinstance(value, bool):
        return "yes" if value else "retired" if row.get("retired") else "no"
    if isinstance(value, float):
        return round(value)
    return f"{value:%Y-%m-%d %H:%M} UTC" if isinstance(value, datetime) else value
