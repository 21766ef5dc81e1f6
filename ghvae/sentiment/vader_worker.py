"""VADER itself. Run as a script, it answers lists of texts on stdin until the pipe closes."""

import math
import pickle
import re
import signal
import sys
from contextlib import suppress
from functools import cache

from vaderSentiment.vaderSentiment import (
    BOOSTER_DICT,
    NEGATE,
    SentimentIntensityAnalyzer,
    SentiText,
    normalize,
)

from ghvae.sentiment.emoji import split_emoji

REACH = 3  # words to either side that VADER's rules look at
_MAY_NEGATE = re.compile(rf"n't|\b({'|'.join(NEGATE)}|so|this)\b").search


class _Analyzer(SentimentIntensityAnalyzer):
    """The same scores, sooner."""

    def __init__(self) -> None:
        super().__init__()
        self._spelled = {ord(e): f" {name}" for e, name in self.emojis.items() if len(e) == 1}

    def compound(self, text: str) -> float:
        return self._compound(*split_emoji(text))

    def compound_with_emoji_names(self, text: str) -> float:
        if not text.isascii() and not self.emojis.keys().isdisjoint(text):
            text = text.translate(self._spelled)
        return self._compound(text, 0.0)

    def _compound(self, text: str, emoji_valence: float) -> float:
        """As `polarity_scores`, but with no work on words that carry nothing."""
        parsed = SentiText(text)
        words = [word.lower() for word in parsed.words_and_emoticons]
        valences = [0.0] * len(words)
        for at in [at for at, word in enumerate(words) if word in self.lexicon]:
            if words[at] not in BOOSTER_DICT and words[at : at + 2] != ["kind", "of"]:
                written = parsed.words_and_emoticons[at]
                (valences[at],) = self.sentiment_valence(0, parsed, written, at, [])
        if "but" in words:
            valences = self._but_check(words, valences)
        if not (total := sum(valences) + emoji_valence):
            return 0.0
        return round(normalize(total + math.copysign(self._punctuation_emphasis(text), total)), 4)

    # For each word, these two rules would lower-case the whole text.

    def _negation_check(self, valence: float, words: list[str], distance: int, at: int) -> float:
        start = max(at - REACH, 0)
        if not _MAY_NEGATE(" ".join(words[start:at]).lower()):
            return valence
        return super()._negation_check(valence, words[start : at + 1], distance, at - start)

    def _special_idioms_check(self, valence: float, words: list[str], at: int) -> float:
        start = max(at - REACH, 0)
        return super()._special_idioms_check(valence, words[start : at + REACH], at - start)


_analyzer = cache(_Analyzer)


def lexicon() -> dict[str, float]:
    return _analyzer().lexicon


def compounds(texts: list[str], emoji_by_name: bool = False) -> list[float]:
    analyzer = _analyzer()
    compound = analyzer.compound_with_emoji_names if emoji_by_name else analyzer.compound
    return list(map(compound, texts))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError), sys.stdout.buffer as answers:
        while True:
            pickle.dump(compounds(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
