"""The fast scorer of a topic that is too large to embed whole, which the encoder teaches.

It is the default scorer without the vector, fitted to that scorer's answers on the topic's own
posts (distillation: Hinton and others, 2015). It scores all of the topic's posts, old and new,
since a mix of the two scorers would look like drift.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import Ridge

from ghvae import sql
from ghvae.config import Settings
from ghvae.progress import progress
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.encoder import to_column
from ghvae.sentiment.masking import Names, stored_names
from ghvae.sentiment.multilingual.fit import sentences
from ghvae.sentiment.multilingual.model import (
    N_VALENCES,
    POLARITIES,
    Multilingual,
    features,
    landmarks,
)
from ghvae.sentiment.own import saving
from ghvae.sentiment.own.features import Features, Vocabulary, design_matrix
from ghvae.sentiment.own.model import About, Classifier, OwnModel
from ghvae.sentiment.scorer import ROUND_TEXTS, readable
from ghvae.sentiment.scorers import FAST, MULTILINGUAL, VERSIONS, Scoring
from ghvae.sentiment.vectors import sample_size
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers

PENALTY = 1.0  # gave the best agreement with the teacher on held-out posts, and is flat nearby


@dataclass(frozen=True)
class TeachJob:
    texts: Path
    home: Path
    place: str  # the setting `encoder`
    names: Names


def teach_topics(
    db: Transaction, settings: Settings, topics: Sequence[str], workers: Workers
) -> dict[str, Scoring]:
    """Store a fast scorer for each, from its stored posts and those in the view `unscored`."""
    names, lessons = stored_names(db), sql.relation("sentiment/lessons")
    drawn = (db.write(lessons, {"topic": t, "sample": sample_size(settings)}) for t in topics)
    jobs = [TeachJob(texts, db.home, settings.encoder, names) for texts in drawn]
    taught = dict(zip(topics, workers(teach, jobs), strict=True))
    db.upsert("fast_scorers", [{"topic": t, "model": model} for t, model in taught.items()])
    teacher = VERSIONS[MULTILINGUAL] + FAST
    return {
        topic: Scoring(MULTILINGUAL, teacher + hashlib.sha256(model).hexdigest()[:5])
        for topic, model in taught.items()
    }


def teach(jobs: Sequence[TeachJob]) -> list[bytes]:
    return [saving.to_bytes(_taught(job)) for job in jobs]


def _taught(job: TeachJob) -> OwnModel:
    embedder, texts = Embedder(job.place, job.home), pl.read_parquet(job.texts, glob=False)
    teacher = Multilingual(embedder).head
    # The teacher's own sentences hold complaints and languages that the topic may yet come to have.
    written = readable(sentences(), {})["text"]
    embedder.remember(written, to_column(landmarks()))
    texts = pl.concat([texts, written.to_frame().with_columns(topic=pl.lit(""))], how="diagonal")
    rounds, answers = [], []
    with progress("Teaching a fast scorer", len(texts)) as advance:
        for some in texts.iter_slices(ROUND_TEXTS):
            found = features(readable(some, job.names), embedder)
            answers.append(teacher.probabilities(found))
            rounds.append(replace(found, dense=found.dense[:, :N_VALENCES].copy()))
            advance(len(some))
    found, logits = Features.stacked(rounds), np.log(np.vstack(answers))
    words = Vocabulary.fit(found.words, logits.argmax(axis=1))
    characters = Vocabulary.fit(found.characters, logits.argmax(axis=1))
    fitted = Ridge(PENALTY, solver="sparse_cg", tol=1e-3).fit(
        design_matrix(found, words, characters), logits - logits.mean(axis=1, keepdims=True)
    )
    head = Classifier(words, characters, fitted.coef_.T, fitted.intercept_)
    return OwnModel(About(POLARITIES, languages=[]), head)
