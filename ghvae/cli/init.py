"""`ghvae init`."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from ghvae.config import FILE_NAME, keys, sections
from ghvae.errors import HomeError
from ghvae.terminal.options import home_option

_HEAD = """\
# Settings of this home. Each line shows the default; remove its # to change it.
# `ghvae add URL` writes the [[sources]] entry of a store page, forum or feed."""
_TOPICS = """
# Keyword rules give topics to posts that have none.
# [topics]
# battery = ["battery", "charger"]"""
_ENTRIES = {  # examples of each section that may be repeated
    "sources": (
        'kind = "folder"\npath = "inbox"',
        'kind = "mastodon"\nurl = "https://mastodon.social"\nhashtag = "opensource"',
        'kind = "bluesky"\nquery = "open source"',
    ),
    "known_days": (
        'topic = "Acme"\nfirst_day = 2025-03-01\nlast_day = 2025-03-03\nnote = "Launch"',
    ),
    "exclude": ('name = "airdrops"\nwords = ["airdrop", "presale"]',),
    "follow": ('title = "Casting"\nwords = ["chromecast", "cast"]',),
    "publish": ('url = "postgresql://ghvae@127.0.0.1/analytics"',),
    "alerts.rules": ('urls = ["json://127.0.0.1:9000/falls"]\ndirections = ["down"]',),
}
_EXAMPLES = {  # TOML cannot say "none"
    "dask_address": "tcp://127.0.0.1:8786",
    "holidays": "US",
}


@click.command()
@home_option
def init(home: Path) -> None:
    """Write a commented ghvae.toml into the home. Optional, since the defaults serve."""
    from ghvae.store.home import Home
    from ghvae.store.private import make_home, private_files

    Home(home).exists()  # refuses a home of a newer format
    path = home / FILE_NAME
    make_home(home)
    try:
        with private_files(), path.open("x", encoding="utf-8") as file:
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
        if key == "topics" or key in sections():
            continue
        if section != current:
            yield f"\n[{section}]"
            current = section
        note = " Unset by default." if default is None else ""
        yield f"\n# {meaning}{note}\n# {name} = {json.dumps(_EXAMPLES.get(key, default))}"
    yield _TOPICS
    meanings = {key: meaning for key, _, _, meaning in keys()}
    for key, entry in sections().items():
        yield f"\n# {meanings[key]} Each entry takes the keys listed below."
        for example in _ENTRIES[key]:
            yield textwrap.indent(f"[[{key}]]\n{example}", "# ") + "\n#"
        for name, _, _, meaning in keys(entry):
            yield f"#   {name}: {meaning}"
