"""Group an event's posts into a few themes, by non-negative matrix factorisation of their words.

A word weighs more the more it rose, so that a new subject gets a theme although it is small, and
the usual chatter is not split into many.
"""

import warnings
from itertools import islice

import numpy as np
import polars as pl
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from ghvae.evidence.change import Row
from ghvae.evidence.examples import USUAL_LENGTH
from ghvae.evidence.phrases import Floats, Mask, Phrase, Phrases, holds
from ghvae.evidence.terms import log_likelihood_ratio
from ghvae.themes.words import Ints

THEMES, LABEL_PHRASES = 5, 3
COMPONENTS = 10  # some turn out alike, or too small to show
POSTS_A_COMPONENT = 10
FEATURES = 400
MIN_POSTS = 3
MIN_SHARE = 0.02
USUAL_WEIGHT = 0.25  # of a word that did not rise; one that grew e-fold adds 1
PRIOR_POSTS = 2  # added to a word's seen and expected posts, so that a rare one is not all news
MIN_FIT = 0.2  # the cosine between a post and a theme, for it to belong
LABEL_SHARE = 0.12  # of a theme's posts, that a phrase of its label must be in
SAME_SUBJECT = 0.4  # the cosine between two components' fits to the posts
TYPICAL_LENGTH = 60  # characters; a shorter post says too little to stand for a theme
NO_THEME = -1


def find_themes(sample: pl.DataFrame, phrases: Phrases) -> list[Row]:
    """The themes that gained the most posts first. Posts that fit none are in none."""
    during, has_text = phrases.during, phrases.weights > 0
    vectors = _vectors(phrases)
    if vectors is None:
        return []
    theme, fit = _cluster(vectors, phrases)

    def share(members: Mask, side: Mask) -> float:
        return members[side & has_text].sum() / max((side & has_text).sum(), 1)

    rows = []
    for number in np.unique(theme[during & (theme != NO_THEME)]):
        members = theme == number
        own = members & during
        if own.sum() < MIN_POSTS or share(members, during) < MIN_SHARE:
            continue
        if not (label := _label(phrases, own)):
            continue
        post = _typical(sample, own, fit * (1 + sum(phrase.posts for phrase in label)) ** 2)
        # An earlier post may fit by its common words alone, so only those with the label count.
        labelled = members & np.any([phrase.posts for phrase in label], axis=0)
        before = share(labelled, ~during) * own.sum() / (labelled & during).sum()
        rows.append(
            {
                "item": ", ".join(phrase.text for phrase in label),
                "before": min(before, share(members, ~during)),
                "during": share(members, during),
                "sentiment": sample["sentiment"].filter(own).mean(),
                "item_posts": int(own.sum()),
                "example": post["text"],
                "post_id": post["id"],
                "post_url": post["url"],
                "post_reach": post["reach"],
                "gain": _gain(phrases, members),
            }
        )
    rows.sort(key=lambda row: -row.pop("gain"))
    return rows[:THEMES]


def _vectors(phrases: Phrases) -> sparse.csr_array | None:
    """Each post's weights of the words that matter in the event; None if there are none."""
    totals = phrases.sides.sum(axis=1)
    seen, earlier = phrases.sides @ phrases.held
    expected = earlier * totals[0] / max(totals[1], 1)
    rise = np.log((seen + PRIOR_POSTS) / (expected + PRIOR_POSTS))
    weight = USUAL_WEIGHT + np.maximum(rise, 0)
    common = phrases.during.astype(float) @ phrases.held >= MIN_POSTS
    features = np.flatnonzero(common)
    if not len(features):
        return None
    features = features[np.argsort(-(seen * weight)[features].round(6), kind="stable")[:FEATURES]]
    # By all of a post's words, so that one word in a long post does not make it belong.
    length = np.sqrt(np.maximum(phrases.held.sum(axis=1), 1))
    return sparse.csr_array(phrases.held[:, features] * weight[features] / length[:, None])


def _cluster(vectors: sparse.csr_array, phrases: Phrases) -> tuple[Ints, Floats]:
    """Each post's theme and how well it fits. Earlier posts are placed by the same rule."""
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize

    own = np.flatnonzero(phrases.sides[0])
    weighted = sparse.csr_array(vectors[own] * np.sqrt(phrases.weights[own])[:, None])
    count = min(COMPONENTS, 1 + len(own) // POSTS_A_COMPONENT, *weighted.shape)
    with warnings.catch_warnings(), np.errstate(invalid="ignore", divide="ignore"):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the groups settle long before
        model = NMF(count, init="nndsvd", max_iter=60, tol=1e-3, random_state=0).fit(weighted)
    cosine = (normalize(vectors) @ normalize(model.components_).T).round(6)
    best, fit = cosine.argmax(axis=1), cosine.max(axis=1)
    return np.where(fit >= MIN_FIT, _subjects(cosine[own])[best], NO_THEME), fit


def _subjects(cosine: Floats) -> Ints:
    """A number for each component. Those that fit the same posts are one subject, and share it."""
    if cosine.shape[1] == 1:
        return np.zeros(1, dtype=np.int64)
    distance = np.nan_to_num(pdist(cosine.T, "cosine"), nan=1).clip(0)
    return fcluster(linkage(distance, "average"), 1 - SAME_SUBJECT, "distance")


def _gain(phrases: Phrases, members: Mask) -> float:
    """The rise in the theme's share, with near-copies counted as they are for terms."""
    now, before = phrases.sides @ members / np.maximum(phrases.sides.sum(axis=1), 1)
    return round(now - before, 6)


def _label(phrases: Phrases, own: Mask) -> list[Phrase]:
    """The phrases that best tell the theme's posts from all others, before and during."""
    sides = np.stack([own, ~own]) * phrases.weights
    holding, totals = sides @ phrases.held, np.maximum(sides.sum(axis=1), 1)
    strength = log_likelihood_ratio(holding, totals)
    counts = own.astype(float) @ phrases.held
    eligible = np.flatnonzero((strength > 0) & (counts >= max(2, LABEL_SHARE * own.sum())))
    ranked = eligible[np.argsort(-strength[eligible].round(6), kind="stable")]
    label: list[Phrase] = []
    for phrase in islice(phrases.grown(ranked, own), 2 * LABEL_PHRASES):
        # "battery drain" takes the place of "battery", and so leaves room for another phrase.
        place = next((n for n, told in enumerate(label) if holds(phrase.text, told.text)), None)
        if place is not None:
            label[place] = phrase
        elif not any(holds(told.text, phrase.text) for told in label):
            label.append(phrase)
    return label[:LABEL_PHRASES]


def _typical(sample: pl.DataFrame, own: Mask, fit: Floats) -> Row:
    """The post nearest to the theme in its words and its mood, of a length that can be quoted."""
    length = sample["text"].str.len_chars().fill_null(0).to_numpy()
    quotable = np.minimum(length / TYPICAL_LENGTH, 1) / np.maximum(length / USUAL_LENGTH, 1)
    mood = sample["sentiment"].fill_null(0).to_numpy()
    alike = 1 - np.abs(mood - mood[own].mean()) / 2
    return sample.row(int(np.where(own, fit * quotable * alike, -1).round(6).argmax()), named=True)
