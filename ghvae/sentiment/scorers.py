"""Scorers by name: `multilingual`, `vader`, `own:NAME` and `hf:MODEL`.

A topic keeps a name and a version, because any change of scoring would look like drift.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ghvae.config import Settings
from ghvae.errors import SettingsError
from ghvae.sentiment.own import versions as own_versions

if TYPE_CHECKING:
    import polars as pl

    from ghvae.sentiment.embedding import Embedder
    from ghvae.sentiment.scorer import Model

MULTILINGUAL, VADER, OWN, HUGGING_FACE = "multilingual", "vader", "own:", "hf:"
FROM_COLUMN = "column:"  # how `scorer` begins for sentiment that came with the posts
# With any change to what one of these scores, raise its version and have a migration rescore.
# Own scorers have VADER's compound score among their features.
VERSIONS = {MULTILINGUAL: "1", VADER: "2"}
FAST = "+fast."  # in a version, between the teacher's and the digest of a topic's fast scorer


class Scoring(NamedTuple):
    """As `scorer` and `scorer_version` in the tables."""

    name: str
    version: str | None

    @property
    def teacher(self) -> "Scoring | None":
        """For the fast scorer of a large topic, the scoring that it imitates."""
        version, is_fast, _ = (self.version or "").partition(FAST)
        return Scoring(self.name, version) if is_fast else None

    def __str__(self) -> str:
        return f"{self.name} (version {self.version[:12]})" if self.version else self.name


def check_scorer(name: str, home: Path | None) -> None:
    """Refuse a name that can be told to be wrong without loading anything."""
    if name.startswith(OWN):
        newest(name, home)
    elif name not in VERSIONS and not (name.startswith(HUGGING_FACE) and _model(name)):
        raise SettingsError(
            f"Unknown scorer {name!r}. Use multilingual, vader, own: and a name from "
            "`ghvae scorer train`, or hf: and a Hugging Face model or its folder."
        )


def newest(name: str, home: Path | None) -> Scoring:
    """The scorer's newest version. For a model on the Hub, this asks the Hub."""
    if name.startswith(OWN):
        return Scoring(name, str(own_versions.newest(_home(home), name.removeprefix(OWN))))
    check_scorer(name, home)
    if name in VERSIONS:
        return Scoring(name, VERSIONS[name])
    from ghvae.sentiment.hub import newest_revision

    return Scoring(name, newest_revision(_model(name)))


def choose(name: str, home: Path | None) -> Scoring:
    """The same for a topic that takes this scorer now, and so must know what its classes mean."""
    scoring = newest(name, home)
    if name.startswith(HUGGING_FACE):
        from ghvae.sentiment.transformer import require_named_classes

        require_named_classes(_model(name), str(scoring.version), _classes(name))
    return scoring


def load_model(scoring: Scoring, home: Path | None, embedder: "Embedder") -> "Model":
    name, version = scoring.name, str(scoring.version)
    if name == MULTILINGUAL:
        from ghvae.sentiment.multilingual.model import Multilingual

        return Multilingual(embedder)
    if name == VADER:
        from ghvae.sentiment.vader import Vader

        return Vader()
    if name.startswith(OWN):
        from ghvae.sentiment.own import saving
        from ghvae.sentiment.own.model import Own

        path = own_versions.path(_home(home), name.removeprefix(OWN), int(version))
        return Own(saving.load(path), embedder)
    from ghvae.sentiment.transformer import Transformer

    return Transformer(_model(name), version, _classes(name))


def default_model(settings: Settings, home: Path | None) -> "Model":
    """What a new topic would be scored by. It keeps nothing in the home."""
    from ghvae.sentiment.embedding import Embedder

    return load_model(choose(settings.scorer, home), home, Embedder(settings.encoder))


def text_scorer(settings: Settings, home: Path | None) -> "Callable[[pl.Series], pl.Series]":
    """From a few texts to their sentiment. It can be pickled, and loads its model when called."""
    return partial(_sentiment, settings, home)


def _sentiment(settings: Settings, home: Path | None, texts: "pl.Series") -> "pl.Series":
    from ghvae.sentiment.scorer import score_texts

    return score_texts(default_model(settings, home), texts)["sentiment"]


def _model(name: str) -> str:
    return name.removeprefix(HUGGING_FACE).partition("#classes=")[0].strip()


def _classes(name: str) -> list[str]:
    """As in hf:MODEL#classes=negative,positive."""
    return [label.strip() for label in name.partition("#classes=")[2].split(",") if label]


def _home(home: Path | None) -> Path:
    """A notebook's functions take no home, and find own scorers where the commands would."""
    return Path(home or os.environ.get("GHVAE_HOME") or "ghvae-home").expanduser()
