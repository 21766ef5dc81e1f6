"""`ghvae themes`."""

from datetime import date
from pathlib import Path
from typing import Any

import click

from ghvae.terminal.days import DAY
from ghvae.terminal.frames import format_option, reading, write_frame
from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain


@click.group()
def themes() -> None:
    """List what people talk about, and rename, merge or mute themes."""


@themes.command("list")
@click.argument("topic")
@click.option("--since", type=DAY, help="Count posts from this day.")
@click.option("--until", type=DAY, help="Count posts through this day.")
@click.option(
    "--kind",
    type=click.Choice(["complaints", "praise", "all"]),
    default="complaints",
    help="Which themes to list. Only `all` has muted ones.  [default: complaints]",
)
@format_option
@home_option
def list_(
    topic: str, since: date | None, until: date | None, kind: Any, form: str, home: Path
) -> None:
    """What people complain of, largest first."""
    from ghvae.themes.listing import list_themes

    with reading(home) as db:
        rows = list_themes(db, topic, since, until, kind)
    if form == "table":  # one cost, and no mean, leave room for the post
        rows = rows.drop(
            "mean_sentiment", "cost" if rows["cost_in_stars"].count() else "cost_in_stars"
        )
    write_frame(rows, form)


@themes.command()
@click.argument("theme_id", metavar="ID")
@click.argument("title", required=False)
@home_option
def rename(theme_id: str, title: str | None, home: Path) -> None:
    """Give a theme your title. Without TITLE, it gets back its own."""
    from ghvae.themes.corrections import rename_theme

    _correct(home, "Renamed", rename_theme, theme_id, title)


@themes.command()
@click.argument("theme_id", metavar="FROM")
@click.argument("into")
@home_option
@click.option("--dry-run", is_flag=True, help="Show what it would touch; write nothing.")
def merge(theme_id: str, into: str, home: Path, dry_run: bool) -> None:
    """Count a theme's posts, past and future, in another."""
    from ghvae.themes.corrections import check_merge, merge_themes

    if not dry_run:
        return _correct(home, f"Merged {theme_id} into", merge_themes, theme_id, into)
    with reading(home) as db:
        theme, target = map(_named, check_merge(db, theme_id, into))
    click.echo(f"Would merge {theme} into {target}.")


@themes.command()
@click.argument("theme_id", metavar="FROM")
@home_option
def unmerge(theme_id: str, home: Path) -> None:
    """Take a merge back."""
    from ghvae.themes.corrections import unmerge_theme

    _correct(home, "Unmerged", unmerge_theme, theme_id)


@themes.command()
@click.argument("theme_id", metavar="ID")
@home_option
def mute(theme_id: str, home: Path) -> None:
    """Stop a theme's alarms, and leave it out of lists. Its posts still count."""
    from ghvae.themes.corrections import mute_theme

    _correct(home, "Muted", mute_theme, theme_id, True)


@themes.command()
@click.argument("theme_id", metavar="ID")
@home_option
def unmute(theme_id: str, home: Path) -> None:
    """Take a muting back."""
    from ghvae.themes.corrections import mute_theme

    _correct(home, "Unmuted", mute_theme, theme_id, False)


def _correct(home: Path, done: str, correction: Any, theme_id: str, *arguments: Any) -> None:
    from ghvae.flows.runs import command
    from ghvae.store.home import Home

    Home(home).require()
    with command(home, "themes") as run:
        theme = correction(run, theme_id, *arguments)
    click.echo(f"{done} {_named(theme) if theme else theme_id}.")
    for note in run.notes:
        click.echo(plain(note))


def _named(theme: dict[str, Any]) -> str:
    return plain(f"{theme['theme_id']} ({theme['title']!r}, {theme['n_posts']:,} posts)")
