"""Learn an own scorer. Each text is held out once, and the scorer that is kept sees them all."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ghvae.errors import InputError
from ghvae.sentiment import hub
from ghvae.sentiment.accuracy import CLASS_NAMES
from ghvae.sentiment.download import OFF, NoEncoderError, encoder_folder
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.own.features import Features, Vocabulary, design_matrix
from ghvae.sentiment.own.model import (
    UNTOLD,
    About,
    Classifier,
    OwnModel,
    digests,
    in_languages,
    load_encoder,
    named_languages,
)
from ghvae.sentiment.scorer import ROUND_TEXTS, expected_polarity

log = logging.getLogger(__name__)

FOLDS = 5
MIN_POSTS, FEW_POSTS = 50, 1_000  # fewer are refused, and warned of
MAX_POSTS = 100_000  # more are sampled, which keeps training within minutes and about 2 GB
LANGUAGE_SHARE = 0.02  # of the posts, from which a language counts as learned
# These two gave the best held-out macro-recall on tweets and store reviews, and it is flat nearby.
# `ghvae scorer train` prints that measure.
INVERSE_PENALTY = 0.7
# Balanced weights still leave a rare class too seldom predicted, as its few texts are overfitted.
RARE_CLASS_BOOST = 0.25


@dataclass(frozen=True)
class Trained:
    model: OwnModel
    held_out: (
        pl.DataFrame
    )  # the posts, with the `sentiment` and `intensity` that they had when held out


def train(
    posts: pl.DataFrame,
    embedder: Embedder,
    encoder: str | None = None,
    advance: Callable[[float], None] = lambda _: None,
) -> Trained:
    """`posts` are `readable`, with a `label` of -1, 0 or 1. `advance` gets shares of the work.

    `encoder` names a Hugging Face encoder to use in place of the product's.
    """
    if len(posts) > MAX_POSTS:
        log.warning(f"Training on a random {MAX_POSTS:,} of the {len(posts):,} labelled posts.")
        posts = posts.sample(MAX_POSTS, seed=0)
    posts = _enough(posts)
    texts, labels = posts["text"], posts["label"].to_numpy()
    about = About(
        np.unique(labels).tolist(),
        _languages(posts),
        encoder,
        hub.newest_revision(encoder) if encoder else None,
        uses_vectors=not encoder and _has_encoder(embedder),
    )
    encode, parts = load_encoder(about, embedder), []
    for start in range(0, len(texts), ROUND_TEXTS):
        parts.append(Features.of(texts.slice(start, ROUND_TEXTS), encode))
        advance(0.5 * len(parts[-1].dense) / len(texts))
    features = Features.stacked(parts)

    found = digests(posts["unmasked"])
    folds = _folds(found, labels)
    held_out = np.zeros((len(texts), len(about.polarities)), dtype=np.float32)
    readable = in_languages(posts, about.languages).to_numpy(writable=True)
    for fold in range(FOLDS):
        out = folds == fold
        classifier = fit_classifier(features.rows(~out), labels[~out])
        held_out[out] = classifier.probabilities(features.rows(out))
        readable[out] |= classifier.knows(features.words[out])
        advance(0.5 / FOLDS)

    # A text that recurs, such as "Good", will come again, and training has rightly learned it.
    distinct, first, counts = np.unique(found, return_index=True, return_counts=True)
    once = counts == 1
    model = OwnModel(about, fit_classifier(features, labels), distinct[once], held_out[first[once]])
    held_out[~readable] = np.nan
    return Trained(model, posts.hstack(expected_polarity(held_out, about.polarities)))


def _has_encoder(embedder: Embedder) -> bool:
    try:
        encoder_folder(embedder.place)
    except NoEncoderError as error:
        if embedder.place != OFF:
            log.warning("The scorer learns from words alone. %s", error)
        return False
    return True


def _enough(posts: pl.DataFrame) -> pl.DataFrame:
    posts = posts.filter(pl.col("text") != "")
    counts = dict(posts.unique("text", keep="first")["label"].value_counts().iter_rows())
    found = ", ".join(f"{counts.get(label, 0):,} {name}" for label, name in CLASS_NAMES.items())
    if len(counts) == 1:
        raise InputError(
            f"All the posts are of one class, {CLASS_NAMES[min(counts)]}. A scorer needs both "
            "positive and negative posts; check --label-column, --score-column and --score-range."
        )
    if len(posts) < MIN_POSTS or min(counts.get(-1, 0), counts.get(1, 0)) < FOLDS:
        raise InputError(
            f"There are too few labelled posts: {len(posts):,}, whose different texts are {found}. "
            f"A scorer needs at least {MIN_POSTS}, with {FOLDS} positive and {FOLDS} negative "
            "texts; a few thousand make a good one."
        )
    if len(posts) < FEW_POSTS:
        log.warning(f"{len(posts):,} labelled posts are few; a few thousand make a better scorer.")
    if counts.get(0, 0) < FOLDS and (posts["label"] == 0).any():
        log.warning("The neutral posts are too few to learn from, and were left out.")
        return posts.filter(pl.col("label") != 0)
    return posts


def _languages(detected: pl.DataFrame) -> list[str]:
    counts = named_languages(detected).drop_nulls().value_counts()
    common = counts.filter(pl.col("count") >= LANGUAGE_SHARE * len(detected))["language"]
    return sorted(set(common) - {UNTOLD})


def _folds(found: NDArray[np.uint64], labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Copies of a text share a fold, and each class's texts are dealt out evenly."""
    _, first, text_of_post = np.unique(found, return_index=True, return_inverse=True)
    folds = np.empty(len(first), dtype=np.int64)
    folds[np.argsort(labels[first], kind="stable")] = np.arange(len(first)) % FOLDS
    return folds[text_of_post]


def fit_classifier(features: Features, labels: NDArray[np.int64]) -> Classifier:
    from sklearn.linear_model import LogisticRegression

    words = Vocabulary.fit(features.words, labels)
    characters = Vocabulary.fit(features.characters, labels)
    fitted = LogisticRegression(
        C=INVERSE_PENALTY, class_weight="balanced", solver="newton-cg", tol=1e-3
    ).fit(design_matrix(features, words, characters), labels)
    coefficients, intercepts = fitted.coef_.T, fitted.intercept_
    if len(fitted.classes_) == 2:  # it then keeps only the second class's log-odds
        coefficients, intercepts = coefficients * [0, 1], intercepts * [0, 1]
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    intercepts = intercepts - RARE_CLASS_BOOST * np.log(shares)
    return Classifier(
        words, characters, coefficients.astype(np.float32), intercepts.astype(np.float32)
    )
