"""`ghvae init`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from ghvae.config import FILE_NAME, keys
from ghvae.errors import HomeError
from ghvae.sources.live.settings import Source
from ghvae.terminal.options import home_option

_HEAD = "# Settings of this home. Each line shows the default; remove its # to change it."
_TOPICS = """
# Keyword rules give topics to posts that have none.
# [topics]
# battery = ["battery", "charger"]
"""
_SOURCES = """
# What every run polls. A source also takes each of the keys listed below.
# [[sources]]
# kind = "folder"
# path = "inbox"
#
# [[sources]]
# kind = "mastodon"
# url = "https://mastodon.social"
# hashtag = "opensource"
#
# [[sources]]
# kind = "bluesky"
# query = "open source"
#"""
_EXAMPLES = {  # TOML cannot say "none"
    "dask_address": "tcp://127.0.0.1:8786",
    "holidays": "US",
    "schedule.ingest": "5 * * * *",
}


@click.command()
@home_option
def init(home: Path) -> None:
    """Write a commented ghvae.toml into the home. Optional, since the defaults serve."""
    from ghvae.store.home import Home

    Home(home).exists()  # refuses a home of a newer format
    path = home / FILE_NAME
    try:
        home.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write("\n".join(_lines()) + "\n")
    except FileExistsError:
        click.echo(f"{path} exists already, and was left as it is.")
    except OSError as error:
        raise HomeError(f"{path} cannot be written: {error.strerror}.") from None
    else:
        click.echo(f"Wrote {path}")


def _lines() -> Iterator[str]:
    yield _HEAD
    current = ""
    for key, _, default, meaning in keys():
        section, _, name = key.rpartition(".")
        if key in ("topics", "sources"):
            continue
        if section != current:
            yield f"\n[{section}]"
            current = section
        note = " Unset by default." if default is None else ""
        yield f"\n# {meaning}{note}\n# {name} = {json.dumps(_EXAMPLES.get(key, default))}"
    yield _TOPICS + _SOURCES
    for key, _, _, meaning in keys(Source):
        yield f"#   {key}: {meaning}"
