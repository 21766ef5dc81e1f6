"""The terms that rose or fell, ranked by Dunning's log-likelihood ratio."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import chdtri, xlogy

from ghvae.evidence.change import Row
from ghvae.evidence.phrases import Floats, Mask, Phrases

RISING, FALLING = 10, 5
CHANCE_TERMS = 0.1  # terms an event that chance alone may put on the list
MIN_POSTS = 3
MIN_GROWTH = 1.5  # in a large sample, a slight change of a common word is significant and dull
SAME_POSTS = 0.7  # terms whose posts overlap this much (Jaccard) tell the same story
PER_STORY = 3
_CANDIDATES = 200


@dataclass(frozen=True)
class Term:
    text: str
    posts: Mask  # which posts hold it
    strength: float  # the log-likelihood ratio; negative for a term that fell


def find_terms(phrases: Phrases) -> list[Term]:
    """The terms that rose, then those that fell. A post counts once, by its weight."""
    sides, totals = phrases.sides, phrases.sides.sum(axis=1)
    if not totals.all():
        return []
    strength = log_likelihood_ratio(sides @ phrases.held, totals)
    counts = (sides > 0).astype(float) @ phrases.held
    tried = int((counts[0] >= MIN_POSTS).sum())
    min_ratio = chdtri(1, CHANCE_TERMS / max(tried, 100))

    terms: list[Term] = []
    for sign, side, count, limit in (
        (1, phrases.during, counts[0], RISING),
        (-1, ~phrases.during, counts[1], FALLING),
    ):
        eligible = np.flatnonzero((sign * strength >= min_ratio) & (count >= MIN_POSTS))
        ranked = eligible[np.argsort(-sign * strength[eligible].round(6), kind="stable")]
        chosen: list[Term] = []
        for phrase in phrases.grown(ranked[:_CANDIDATES], side):
            ratio = log_likelihood_ratio(sides @ phrase.posts[:, None], totals)[0]
            term = Term(phrase.text, phrase.posts, float(strength[phrase.feature]))
            if sign * ratio > 0 and not _retold(term, chosen, side):
                chosen.append(term)
            if len(chosen) == limit:
                break
        terms += chosen
    return terms


def term_rows(sample: pl.DataFrame, terms: list[Term], growth: float) -> list[Row]:
    """Terms that rose and pull the way of the change, then other risers, then those that fell."""
    during, pull = sample["during"].to_numpy(), sample["pull"].to_numpy()
    has_text = sample["text"].is_not_null().to_numpy()

    def place(term: Term) -> int:
        return 2 if term.strength < 0 else int(pull[term.posts & during].sum() <= 0)

    rows = [
        {
            "item": term.text,
            "before": term.posts[has_text & ~during].mean(),
            "during": term.posts[has_text & during].mean(),
            "sentiment": sample["sentiment"]
            .filter(term.posts & (during == (term.strength > 0)))
            .mean(),
        }
        for term in sorted(terms, key=place)
    ]
    # A surge thins out every usual term. One has fallen only if half as many posts a day hold it.
    return [row for row in rows if not row["during"] <= row["before"] < 2 * growth * row["during"]]


def log_likelihood_ratio(holding: Floats, totals: Floats) -> Floats:
    """G² of each column's two-by-two table, signed by whether the first row's share is larger."""
    shares = holding / totals[:, None]
    pooled = holding.sum(axis=0) / totals.sum()

    def fit(share: Floats) -> Floats:
        lacking = np.maximum(totals[:, None] - holding, 0)
        return (xlogy(holding, share) + xlogy(lacking, np.maximum(1 - share, 1e-12))).sum(axis=0)

    marked = shares.max(axis=0) >= MIN_GROWTH * shares.min(axis=0)
    return 2 * (fit(shares) - fit(pooled)) * np.sign(shares[0] - shares[1]) * marked


def _retold(term: Term, chosen: list[Term], side: Mask) -> bool:
    """Whether the term is the plural of a chosen one, or its posts are described enough."""
    if any(term.text.removesuffix("s") == other.text.removesuffix("s") for other in chosen):
        return True
    posts = term.posts[side]
    others = (other.posts[side] for other in chosen)
    alike = [(posts & other).sum() >= SAME_POSTS * (posts | other).sum() for other in others]
    return bool(sum(alike) >= PER_STORY)
