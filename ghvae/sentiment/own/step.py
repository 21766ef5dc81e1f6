"""Learn a scorer from labelled posts, and keep it in the home as a new version."""

import logging
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

from ghvae.config import Settings
from ghvae.errors import GhvaeError
from ghvae.progress import progress
from ghvae.sentiment.accuracy import accuracy
from ghvae.sentiment.download import MODEL
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.labelled import Checked, check_scoring
from ghvae.sentiment.masking import names_of
from ghvae.sentiment.own import saving, training, versions
from ghvae.sentiment.scorer import readable
from ghvae.sentiment.scorers import OWN, VADER, Scoring, choose
from ghvae.store.checksums import Files, checksum
from ghvae.store.files import write_atomically
from ghvae.store.home import Home

log = logging.getLogger(__name__)

COMPARED_POSTS = 5_000  # held-out posts in training's report, which a slow scorer must read too


class OwnScorers(msgspec.Struct, frozen=True):
    # Each name's last version, so that a deleted one's number is never given to another.
    own_scorers: dict[str, int] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class Training:
    own: Checked  # on held-out posts
    current: Checked | None  # the scorer in use, on the same
    file: Path
    params: dict[str, object]


def train_scorer(
    home: Home, settings: Settings, name: str, posts: pl.DataFrame, encoder: str | None
) -> Training:
    """`encoder` names a Hugging Face encoder to use in place of the product's."""
    encoder = None if encoder == MODEL else encoder
    posts = readable(posts, names_of(posts["topic"].unique(), settings))
    with TemporaryDirectory() as folder:  # in which the comparison finds training's vectors
        embedder = Embedder(settings.encoder, Path(folder))
        with progress("Training the scorer", 1) as advance:
            trained = training.train(posts, embedder, encoder, advance)
        compared = trained.held_out.sample(min(len(trained.held_out), COMPARED_POSTS), seed=0)
        current = _current(home.path, settings, compared.with_columns(text="unmasked"), embedder)
    version = _store(home, name, saving.to_bytes(trained.model))
    about = trained.model.about
    params = {
        "posts": len(trained.held_out),
        "languages": " ".join(about.languages),
        "encoder": MODEL if about.uses_vectors else encoder,
        "current_scorer": current.scoring if current else None,
    }
    own = Checked(Scoring(OWN + name, str(version)), accuracy(compared, probabilistic=True))
    return Training(own, current, versions.path(home.path, name, version), params)


def _store(home: Home, name: str, content: bytes) -> int:
    with home.writing() as db:
        last = db.load(OwnScorers).own_scorers
        version = max([last.get(name, 0), *versions.versions(home.path, name)]) + 1
        path = versions.path(home.path, name, version)
        write_atomically(path, content)
        db.save(OwnScorers(last | {name: version}))
        listed = {path.relative_to(home.path).as_posix(): checksum(path)}
        db.save(Files(db.load(Files).files | listed))
    return version


def _current(
    home: Path, settings: Settings, posts: pl.DataFrame, embedder: Embedder
) -> Checked | None:
    """The setting may name the scorer that is yet to be trained; VADER then stands in."""
    for name in dict.fromkeys([settings.scorer, VADER]):
        try:
            return check_scoring(choose(name, home), posts, home, settings, embedder)
        except GhvaeError as error:
            if not name.startswith(OWN):
                log.warning("It is not compared with %s. %s", name, error)
    return None
