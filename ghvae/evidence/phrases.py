"""Words and pairs of words as features of posts, and the phrases that they grow into."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ghvae.themes.words import BREAK, NEGATIONS, NUMBER, Ints, Words

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

EVERYWHERE = 2 / 3  # of the posts, both before and during
PHRASE_SHARE = 0.7  # a phrase grows by a word that stands beside it this often
PHRASE_WIDTH = 4  # in words; a character of an unspaced script is a third of a word


class Phrase(NamedTuple):
    text: str
    posts: Mask  # which posts hold it
    feature: int  # the column of `Phrases.held` that it grew from


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase is in the text as whole words, be they plurals, hashtags or tickers."""
    bare = re.escape(phrase.lstrip("#$").removesuffix("s"))
    return bool(re.search(rf"(?<![a-z]){bare}s?(?![a-z])", text))


class Phrases:
    """Runs of tokens that read as a term: no punctuation inside, no stop word at an end."""

    def __init__(self, words: Words, during: Mask, weights: Floats) -> None:
        self.words, self.during, self.weights = words, during, weights
        self.sides = np.stack([during, ~during]) * weights  # [2, posts]
        self.size = len(words.vocabulary)
        self.barrier = words.among({BREAK, NUMBER})
        self.negation = words.among(NEGATIONS)
        # A word that is everywhere, such as the topic's name, cannot change and would pad terms.
        holding = self.sides @ words.incidence(words.posts, words.tokens)[0]
        everywhere = (holding > EVERYWHERE * self.sides.sum(axis=1, keepdims=True)).all(axis=0)
        letter = np.array([len(word) == 1 and word.isalpha() for word in words.vocabulary])
        dull = (everywhere | letter) & ~words.unspaced | words.among(words.stop_words)
        self.content = ~(self.barrier | self.negation | dull)
        self._starts, self._codes = self._seeds()
        self.held, self._names = words.incidence(words.posts[self._starts], self._codes)
        self.is_pair = self._names >= self.size  # by feature

    def grown(self, features: Iterable[int], among: Mask) -> Iterator[Phrase]:
        """Each feature as the phrase that it is in these posts, unless an earlier one holds it."""
        told = np.zeros(len(self.words.tokens), dtype=bool)  # positions inside a phrase
        own = among[self.words.posts[self._starts]]
        starts, codes = self._starts[own], self._codes[own]
        for feature in features:
            found = starts[codes == self._names[feature]]
            length = 1 + int(self.is_pair[feature])
            if told[found[:, None] + np.arange(length)].any(axis=1).mean() > 0.5:
                continue
            tokens = self._grow(found, length)
            positions = self._find(tokens)
            told[positions[:, None] + np.arange(len(tokens))] = True
            posts = np.zeros(self.words.n_posts, dtype=bool)
            posts[self.words.posts[positions]] = True
            yield Phrase(self._spell(tokens), posts, feature)

    def _seeds(self) -> tuple[Ints, Ints]:
        """Where each word or pair of words starts, and a number that stands for it."""
        first, second = self.words.tokens[:-1], self.words.tokens[1:]
        single = np.flatnonzero(self.content[first] & ~self.words.unspaced[first])
        pair = np.flatnonzero((self.content | self.negation)[first] & self.content[second])
        codes = (first[pair] + 1) * self.size + second[pair]
        index = {word: token for token, word in enumerate(self.words.vocabulary)}
        stop_pairs = [
            (index[word[0]] + 1) * self.size + index[word[1]]
            for word in self.words.stop_words
            if len(word) == 2 and word[0] in index and word[1] in index
        ]
        kept = ~np.isin(codes, stop_pairs)
        return np.concatenate([single, pair[kept]]), np.concatenate([first[single], codes[kept]])

    def _grow(self, starts: Ints, length: int) -> list[int]:
        """Lengthen a seed by the words that nearly always stand beside it."""
        tokens, weights = self.words.tokens, self.weights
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

    def _find(self, phrase: list[int]) -> Ints:
        starts = np.flatnonzero(self.words.tokens == phrase[0])
        for offset, token in enumerate(phrase[1:], 1):
            starts = starts[self.words.tokens[starts + offset] == token]
        return starts

    def _spell(self, phrase: list[int]) -> str:
        unspaced, vocabulary = self.words.unspaced, self.words.vocabulary
        text = vocabulary[phrase[0]]
        for previous, token in pairwise(phrase):
            text += ("" if unspaced[previous] and unspaced[token] else " ") + vocabulary[token]
        return text

    def _width(self, phrase: list[int]) -> float:
        return len(phrase) - self.words.unspaced[phrase].sum() * 2 / 3
