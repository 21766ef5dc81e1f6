"""Find posts by their meaning and by their words."""

import logging
from datetime import date

import numpy as np
import polars as pl

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.exclusions.rules import takes
from ghvae.exclusions.settings import Exclusion
from ghvae.ingest.topics import find_topic
from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.download import NoEncoderError
from ghvae.sentiment.embedding import embed
from ghvae.sentiment.masking import stored_names
from ghvae.store.session import Session
from ghvae.themes.spans import Span, batches, query, vectors_of
from ghvae.themes.words import post_terms

log = logging.getLogger(__name__)

MAX_QUERY, MAX_RESULTS = 1_000, 100_000
# A score is the cosine, plus these for holding all of the query's words, and the query as typed.
ALL_WORDS, AS_TYPED = 0.4, 0.2
MIN_SCORE = 0.4  # below this, by reading, most posts are about something else
_COLUMNS = ("score", "topic", "post_id", "created_at", "sentiment", "text", "url")


def search(
    db: Session,
    settings: Settings,
    text: str,
    topic: str | None = None,
    since: date | None = None,
    until: date | None = None,
    limit: int = 20,
) -> pl.DataFrame:
    """The posts that match best, best first. Without the encoder, those with all the words."""
    text = " ".join(text.encode(errors="replace").decode().split())
    if not 0 < len(text) <= MAX_QUERY:
        raise InputError(f"A query has 1 to {MAX_QUERY:,} characters.")
    if not 0 < limit <= MAX_RESULTS:
        raise InputError(f"The limit must lie between 1 and {MAX_RESULTS:,}.")
    topics = [find_topic(db, topic)["topic"]] if topic else db.frame("from topics")["topic"]
    meanings = _meanings(db, settings, text, list(topics))
    by_words = _word_score(text)
    Span.asked(since, until).view(db, "posts", "vectors")
    best = db.frame(f"from ({query('texts')}) limit 0", {"topic": topic})
    best = best.with_columns(score=0.0).select(_COLUMNS)
    for posts in batches(db, query("texts"), {"topic": topic}):
        cosine, vectors = np.zeros(len(posts)), vectors_of(posts)
        for name in set(posts["topic"]) & meanings.keys():
            own = (posts["topic"] == name).to_numpy()
            cosine[own] = (vectors[own] @ meanings[name]).clip(0)
        found = (
            posts.with_columns(text=clean(posts["text"]))
            .with_columns(score=(by_words + cosine).round(4))
            .filter(pl.col("score") >= MIN_SCORE)
        )
        best = pl.concat([best, found.select(_COLUMNS)])
        best = best.sort("score", "created_at", "topic", "post_id", descending=True).head(limit)
    return best


def has_any(words: list[str]) -> pl.Expr:
    """Whether `text` holds one of the words or phrases, as `[[exclude]]` would have it."""
    return takes(Exclusion(name="words", words=words))


def _word_score(text: str) -> pl.Expr:
    words = post_terms(pl.Series([text])).item().to_list() or [text]
    share = pl.mean_horizontal(has_any([word, f"{word}s"]) for word in words)
    return ALL_WORDS * share**2 + AS_TYPED * has_any([text])


def _meanings(
    db: Session, settings: Settings, text: str, topics: list[str]
) -> dict[str, np.ndarray]:
    """The query's vector for each topic, whose posts were embedded without its name."""
    names, squeezed = stored_names(db), "".join(filter(str.isalnum, text.lower()))
    vectors: dict[frozenset[str], np.ndarray] = {}
    meanings = {}
    try:
        for topic in topics:
            named = frozenset(
                name
                for name in names.get(topic, ())
                if "".join(filter(str.isalnum, name.lower())) in squeezed
            )
            if named not in vectors:
                vectors[named] = embed([text], settings.encoder, named)[0]
            meanings[topic] = vectors[named]
    except NoEncoderError as error:
        log.warning(f"Searching by words alone: search by meaning waits for the encoder. {error}")
    return meanings
