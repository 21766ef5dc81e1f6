"""Scorers by name: `vader`, `own:` and a trained scorer, or `hf:` and a Hugging Face model.

A topic keeps a name and a version, because any change of scoring would look like drift.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ghvae.errors import SettingsError
from ghvae.sentiment.own import versions as own_versions

if TYPE_CHECKING:
    from ghvae.sentiment.scorer import Scorer

VADER, OWN, HUGGING_FACE = "vader", "own:", "hf:"
FROM_COLUMN = "column:"  # how `scorer` begins for sentiment that came with the posts
# Raise this, and keep the old behaviour for the old value, with any change to what VADER scores.
# Own scorers have version 2's compound score among their features.
VADER_VERSION = "2"
ENGLISH_MODEL = "hf:cardiffnlp/twitter-roberta-base-sentiment-latest"
MULTILINGUAL_MODEL = "hf:cardiffnlp/twitter-xlm-roberta-base-sentiment"


class Scoring(NamedTuple):
    """As `scorer` and `scorer_version` in the tables. None is the first edition."""

    name: str
    version: str | None

    def __str__(self) -> str:
        if self.name.startswith(FROM_COLUMN):
            return self.name
        return f"{self.name} (version {(self.version or '1')[:12]})"


def check_scorer(name: str, home: Path | None = None) -> None:
    """Refuse a name that can be told to be wrong without loading anything."""
    if name.startswith(OWN):
        newest(name, home)
    elif name != VADER and not (name.startswith(HUGGING_FACE) and _model(name)):
        raise SettingsError(
            f"Unknown scorer {name!r}. Use vader, or hf: and a Hugging Face model or its folder, "
            f"such as {ENGLISH_MODEL}, or own: and a name from `ghvae scorer train`."
        )


def newest(name: str, home: Path | None = None) -> Scoring:
    """What a topic gets that takes this scorer now. For a model on the Hub, this asks the Hub."""
    if name.startswith(OWN):
        return Scoring(name, str(own_versions.newest(_home(home), name.removeprefix(OWN))))
    check_scorer(name)
    if name == VADER:
        return Scoring(name, VADER_VERSION)
    from ghvae.sentiment.hub import newest_revision

    return Scoring(name, newest_revision(_model(name)))


def revision_in_use(name: str) -> str:
    """Of a Hugging Face model in the first edition, which recorded none."""
    from ghvae.sentiment import hub

    return hub.revision_in_use(_model(name))


@contextmanager
def load_scorer(
    scoring: str | Scoring, home: Path | None = None, first_revision: str | None = None
) -> "Iterator[Scorer]":
    """A name alone stands for its newest version. `first_revision` pins a first edition's model."""
    from ghvae.sentiment.scorer import Scorer

    name, version = newest(scoring, home) if isinstance(scoring, str) else scoring
    if name == VADER:
        from ghvae.sentiment.first_edition import may_be_english
        from ghvae.sentiment.vader import Vader

        with Vader(emoji_by_name=version is None) as vader:
            yield Scorer(vader, reads_uncleaned=may_be_english if version is None else None)
    elif name.startswith(OWN):
        from ghvae.sentiment.own import saving

        assert version
        path = own_versions.path(_home(home), name.removeprefix(OWN), int(version))
        yield Scorer(saving.load(path))
    else:
        from ghvae.sentiment.transformer import Transformer

        revision = version or first_revision or revision_in_use(name)
        model = Transformer(_model(name), revision, masks_accounts=version is not None)
        yield Scorer(model, reads_uncleaned=model.reads_script if version is None else None)


def _model(name: str) -> str:
    return name.removeprefix(HUGGING_FACE).strip()


def _home(home: Path | None) -> Path:
    return Path(home or os.environ.get("GHVAE_HOME") or "ghvae-home").expanduser()
