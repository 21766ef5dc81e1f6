"""The terms that rose or fell, ranked by Dunning's log-likelihood ratio."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, xlogy

from ghvae.evidence.words import BREAK, NEGATIONS, NUMBER, Ints, Words, stop_words

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

RISING, FALLING = 10, 5
CHANCE_TERMS = 0.1  # terms an event that chance alone may put on the list
MIN_POSTS = 3
MIN_GROWTH = 1.5  # in a large sample, a slight change of a common word is significant and dull
PHRASE_SHARE = 0.7  # a term grows by a word that stands beside it this often
PHRASE_WIDTH = 4  # in words; a character of an unspaced script is a third of a word
SAME_POSTS = 0.7  # terms whose posts overlap this much (Jaccard) tell the same story
PER_STORY = 3
_CANDIDATES = 200


@dataclass(frozen=True)
class Term:
    text: str
    posts: Mask  # which posts hold it
    strength: float  # the log-likelihood ratio; negative for a term that fell


def find_terms(words: Words, during: Mask, weights: Floats) -> list[Term]:
    """The terms that rose, then those that fell. A post counts once, by its weight."""
    if not weights[during].any() or not weights[~during].any():
        return []
    sides = np.stack([during, ~during]).astype(float)
    held, _ = words.incidence(words.posts, words.tokens)
    # A word that is everywhere, such as the topic's name, cannot change and would pad each term.
    everywhere = ((sides * weights) @ held * MIN_GROWTH > (sides @ weights)[:, None]).all(axis=0)
    phrases = _Phrases(words, dull=everywhere)
    starts, features = phrases.seeds()
    held, names = words.incidence(words.posts[starts], features)
    strength = _log_likelihood_ratio((sides * weights) @ held, sides @ weights)
    counts = sides @ held
    tried = int((counts[0] >= MIN_POSTS).sum())
    min_ratio = chdtri(1, CHANCE_TERMS / max(tried, 100))

    terms: list[Term] = []
    for sign, side, count, limit in (
        (1, during, counts[0], RISING),
        (-1, ~during, counts[1], FALLING),
    ):
        eligible = np.flatnonzero((sign * strength >= min_ratio) & (count >= MIN_POSTS))
        ranked = eligible[np.argsort(-sign * strength[eligible].round(6), kind="stable")]
        chosen: list[Term] = []
        told = np.zeros(len(words.tokens), dtype=bool)  # positions inside a chosen term
        for column in ranked[:_CANDIDATES]:
            found = starts[features == names[column]]
            found = found[side[words.posts[found]]]
            length = phrases.seed_length(names[column])
            if told[found[:, None] + np.arange(length)].any(axis=1).mean() > 0.5:
                continue
            phrase = phrases.grow(found, length, weights)
            positions = phrases.find(phrase)
            posts = np.zeros(words.n_posts, dtype=bool)
            posts[words.posts[positions]] = True
            ratio = _log_likelihood_ratio((sides * weights) @ posts[:, None], sides @ weights)[0]
            term = Term(phrases.spell(phrase), posts, float(strength[column]))
            if sign * ratio <= 0 or _retold(term, chosen, side):
                continue
            told[positions[:, None] + np.arange(len(phrase))] = True
            chosen.append(term)
            if len(chosen) == limit:
                break
        terms += chosen
    return terms


def _log_likelihood_ratio(holding: Floats, totals: Floats) -> Floats:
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


class _Phrases:
    """Runs of tokens that read as a term: no punctuation inside, no stop word at an end."""

    def __init__(self, words: Words, dull: Mask) -> None:
        self.words = words
        self.size = len(words.vocabulary)
        self.barrier = words.among({BREAK, NUMBER})
        self.negation = words.among(NEGATIONS)
        letter = np.array([len(word) == 1 and word.isalpha() for word in words.vocabulary])
        dull = (dull | letter) & ~words.unspaced | words.among(stop_words())
        self.content = ~(self.barrier | self.negation | dull)

    def seeds(self) -> tuple[Ints, Ints]:
        """Where each word or pair of words starts, and a number that stands for it."""
        first, second = self.words.tokens[:-1], self.words.tokens[1:]
        single = np.flatnonzero(self.content[first] & ~self.words.unspaced[first])
        pair = np.flatnonzero((self.content | self.negation)[first] & self.content[second])
        codes = (first[pair] + 1) * self.size + second[pair]
        index = {word: token for token, word in enumerate(self.words.vocabulary)}
        stop_pairs = [
            (index[word[0]] + 1) * self.size + index[word[1]]
            for word in stop_words()
            if len(word) == 2 and word[0] in index and word[1] in index
        ]
        kept = ~np.isin(codes, stop_pairs)
        return np.concatenate([single, pair[kept]]), np.concatenate([first[single], codes[kept]])

    def seed_length(self, feature: int) -> int:
        return 1 if feature < self.size else 2

    def grow(self, starts: Ints, length: int, weights: Floats) -> list[int]:
        """Lengthen a seed by the words that nearly always stand beside it."""
        tokens = self.words.tokens
        enough = PHRASE_SHARE * weights[self.words.posts[starts]].sum()
        phrase = tokens[starts[0] : starts[0] + length].tolist()
        for leftwards in (False, True):
            while self._width(phrase) < PHRASE_WIDTH:
                # Position -1 is the last post's closing break, so neither end needs a guard.
                beside = tokens[starts - 1 if leftwards else starts + len(phrase)]
                support = np.bincount(beside, weights[self.words.posts[starts]])
                token = int(support.argmax())
                if support[token] < enough or self.barrier[token]:
                    break
                starts = starts[beside == token] - leftwards
                phrase = [token, *phrase] if leftwards else [*phrase, token]
            while not self.content[phrase[-1]]:
                phrase.pop()
        while not (self.content[phrase[0]] or self.negation[phrase[0]]):
            phrase.pop(0)
        return phrase

    def find(self, phrase: list[int]) -> Ints:
        starts = np.flatnonzero(self.words.tokens == phrase[0])
        for offset, token in enumerate(phrase[1:], 1):
            starts = starts[self.words.tokens[starts + offset] == token]
        return starts

    def spell(self, phrase: list[int]) -> str:
        unspaced, vocabulary = self.words.unspaced, self.words.vocabulary
        text = vocabulary[phrase[0]]
        for previous, token in pairwise(phrase):
            text += ("" if unspaced[previous] and unspaced[token] else " ") + vocabulary[token]
        return text

    def _width(self, phrase: list[int]) -> float:
        return len(phrase) - self.words.unspaced[phrase].sum() * 2 / 3
