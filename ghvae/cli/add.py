"""`ghvae add`."""

import shlex
from pathlib import Path

import click

from ghvae.config import FILE_NAME, load_settings
from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain, write_table

SHOWN_POSTS = 5


@click.command()
@click.argument("address", metavar="URL")
@home_option
@click.option("--topic", help="The topic of its posts; default: a name from the address.")
@click.option("--token-env", help="The environment variable that holds the credential.")
@click.option("--server", "url", help="Call this server in place of the platform's own.")
@click.option("--dry-run", is_flag=True, help="Try the source; write no entry.")
def add(address: str, home: Path, dry_run: bool, **keys: str | None) -> None:
    """Watch a store page, forum, repository, feed or search: try it, and add it to ghvae.toml."""
    import polars as pl

    from ghvae.connectors.add import try_address
    from ghvae.settings_file import add_entry, as_toml
    from ghvae.store.home import Home
    from ghvae.store.private import make_home

    Home(home).exists()  # refuses a home that cannot be opened
    settings = load_settings(home)
    given = {key: value for key, value in keys.items() if value is not None}
    entry, source, posts = try_address(address, given, settings, home)
    if len(posts):
        text = pl.col("text").str.replace_all(r"\s+", " ").str.head(70)
        shown = posts.select(pl.col("created_at").dt.strftime("%F %R"), text).head(SHOWN_POSTS)
        write_table(shown.columns, shown.rows())
    else:
        click.echo("It answers, with no recent post. Check the address if you expected some.")
    if source.label in (known.label for known in settings.sources):
        click.echo(plain(f"\n{home / FILE_NAME} has the source {source.label} already."))
        return
    if not dry_run:
        make_home(home)
        add_entry(home, "sources", entry)
    click.echo(plain(f"\n{'Would add' if dry_run else 'Added'} to {home / FILE_NAME}:"))
    for line in as_toml("sources", entry).splitlines():
        click.echo(plain(f"  {line}"))
    if not dry_run:
        click.echo(f"Next     ghvae run --home {shlex.quote(str(home))}")
