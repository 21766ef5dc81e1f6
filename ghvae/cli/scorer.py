"""`ghvae scorer train` and `ghvae scorer check`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ghvae.config import load_settings, settings_from
from ghvae.readers.options import ReadOptions
from ghvae.terminal.options import flags, home_option
from ghvae.terminal.output import as_json, plain, write_table

if TYPE_CHECKING:
    from ghvae.sentiment.labelled import Checked

ABOUT_STORING = ("from_text", "keep_repeats", "replace")
READING = [name for name in ReadOptions.__struct_fields__ if name not in ABOUT_STORING]


@click.group()
def scorer() -> None:
    """Learn a scorer from your own labelled posts, or compare scorers on them."""


@scorer.command()
@click.argument("name")
@click.argument("paths", nargs=-1, required=True)
@home_option
@click.option(
    "--encoder",
    metavar="MODEL",
    help="A Hugging Face sentence encoder to use in place of the built-in one.",
)
@flags(ReadOptions, *READING)
def train(name: str, paths: tuple[str, ...], home: Path, encoder: str | None, **given: Any) -> None:
    """Learn the scorer own:NAME from labelled or rated posts, as a new version.

    PATHS are files, folders or globs. They need text and labels or stars, and no times.
    """
    from ghvae.sentiment.labelled import labelled_posts
    from ghvae.sentiment.own.step import train_scorer
    from ghvae.sentiment.own.versions import check_name
    from ghvae.sentiment.scorers import HUGGING_FACE, OWN
    from ghvae.store.home import Home

    name, folder = name.removeprefix(OWN), Home(home)
    check_name(name)
    settings = load_settings(home)
    posts = labelled_posts(paths, _options(given), settings)
    encoder = encoder.removeprefix(HUGGING_FACE) if encoder else None
    training = train_scorer(folder, settings, name, posts, encoder)
    own = training.own

    from ghvae.tracking.scorer_training import log_scorer_training

    log_scorer_training(folder, training)
    click.echo(f"Trained {own.scoring}. On {own.accuracy.posts:,} held-out posts:\n")
    _show([own, *filter(None, [training.current])], with_speed=False)
    click.echo(
        f'\nFor new topics, set scorer = "{own.scoring.name}" in ghvae.toml. Others keep their '
        f"scoring until `ghvae rescore --scorer {own.scoring.name}`."
    )


@scorer.command()
@click.argument("paths", nargs=-1, required=True)
@home_option
@click.option(
    "--scorer",
    "names",
    multiple=True,
    help="A scorer to check; may be repeated.  [default: the setting, vader and the home's own]",
)
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table")
@flags(ReadOptions, *READING)
def check(
    paths: tuple[str, ...], home: Path, names: tuple[str, ...], form: str, **given: Any
) -> None:
    """Show each scorer's macro-recall, confusion, unread share and speed on labelled posts."""
    from ghvae.sentiment.embedding import Embedder
    from ghvae.sentiment.labelled import check_scoring, known_scorers, labelled_posts
    from ghvae.sentiment.scorers import choose

    settings = load_settings(home)
    scorings = [
        choose(name, home) for name in dict.fromkeys(names or known_scorers(home, settings))
    ]
    posts = labelled_posts(paths, _options(given), settings)
    embedder = Embedder(settings.encoder)
    results = [check_scoring(scoring, posts, home, settings, embedder) for scoring in scorings]
    if form == "table":
        _show(results, with_speed=True)
        return
    rows = [
        {"scorer": one.scoring.name, "scorer_version": one.scoring.version}
        | asdict(one.accuracy)
        | {"posts_per_second": one.posts_per_second}
        for one in results
    ]
    click.echo(as_json(rows, indent=2))


def _options(given: dict[str, Any]) -> ReadOptions:
    return settings_from({k: v for k, v in given.items() if v is not None}, ReadOptions)


def _show(results: "list[Checked]", with_speed: bool) -> None:
    names = ["scorer", "macro_recall", "sign_recall", "unread"]
    rows: list[list[object]] = []
    for one in results:
        found = one.accuracy
        signs = None if found.sign_recall is None else f"{found.sign_recall:.3f}"
        unread = f"{found.unread_share:.1%}"
        rows.append([str(one.scoring), f"{found.macro_recall:.3f}", signs, unread])
        if with_speed:
            rows[-1].append(round(one.posts_per_second or 0))
    write_table([*names, "posts_per_second"] if with_speed else names, rows)
    for one in results:
        confusion = one.accuracy.confusion
        click.echo("\n" + plain(f"{one.scoring} scored them as:"))
        classes = next(iter(confusion.values()))
        write_table(["label", *classes], [[name, *row.values()] for name, row in confusion.items()])
