"""A Hugging Face sentiment model."""

import re

import numpy as np
import polars as pl

from ghvae.errors import SettingsError
from ghvae.sentiment import hub
from ghvae.sentiment.language import ENGLISH
from ghvae.sentiment.network import Network
from ghvae.sentiment.scorer import expected_polarity
from ghvae.sentiment.scripts import in_another_script
from ghvae.sentiment.stop_words import LISTS, stop_words

# Tokenisers of several languages have over 100,000 tokens, and English ones about half that.
MULTILINGUAL_TOKENS = 100_000
OWN_SCRIPT_SHARE = 0.1
# A tokeniser has whole tokens for its own language's stop words, and for fewer of any other's.
OWN_LANGUAGE_SHARE = 0.85  # of the best language's share


class Transformer:
    def __init__(self, name: str, revision: str, classes: list[str]) -> None:
        """`classes` are the user's names for the model's classes, if any."""
        model, tokenizer, missing = hub.load(name, revision, "AutoModelForSequenceClassification")
        if missing:
            raise SettingsError(
                f"hf:{name} has no trained classifier, so its scores would be random. Name a "
                "model that was tuned for sentiment."
            )
        labels = [str(label) for _, label in sorted(model.config.id2label.items())]
        if classes and len(classes) != len(labels):
            raise SettingsError(
                f"hf:{name} has {len(labels)} classes, and {len(classes)} are named."
            )
        self._polarities = polarities(name, classes or labels)
        self._network = Network(model, tokenizer)
        tokens = pl.Series(list(tokenizer.get_vocab()))
        multilingual = len(tokens) > MULTILINGUAL_TOKENS
        own_script = in_another_script(tokens).sum() > OWN_SCRIPT_SHARE * len(tokens)
        self._reads_other_scripts = multilingual or own_script
        self._english_only = not self._reads_other_scripts and _languages(tokens) == {ENGLISH}

    def score(self, posts: pl.DataFrame) -> pl.DataFrame:
        # As Cardiff's models were trained. To any model, a name or an address is noise.
        texts = posts["text"].str.replace_all(r"https?://\S+", "http")
        texts = texts.str.replace_all(r"(^|[^\w])@\w(?:[\w.@-]*\w)?", "${1}@user")
        rows = self._reads(posts).arg_true().to_numpy()
        probabilities = np.full((len(posts), len(self._polarities)), np.nan)
        for members, output in self._network.outputs(texts.gather(rows).to_list()):
            probabilities[rows[members]] = output.logits.cpu().double().softmax(dim=1).numpy()
        return expected_polarity(probabilities, self._polarities)

    def _reads(self, posts: pl.DataFrame) -> pl.Series:
        if self._english_only:
            return ~posts["foreign"]
        return ~in_another_script(posts["text"]) | self._reads_other_scripts


def _languages(tokens: pl.Series) -> set[str]:
    """The languages of Latin letters that a vocabulary was made for."""
    words = set(tokens.str.strip_chars_start("Ġ▁").str.to_lowercase())
    shares = {}
    for language in LISTS:
        # Any vocabulary has the short ones, as parts of its own words.
        listed = [w for w in stop_words(language) if len(w) > 3 and w.isascii() and w.isalpha()]
        if listed:
            shares[language] = sum(word in words for word in listed) / max(len(listed), 20)
    best = max(shares.values())
    return {language for language, share in shares.items() if share >= OWN_LANGUAGE_SHARE * best}


def require_named_classes(name: str, revision: str, classes: list[str]) -> None:
    if _unnamed(classes or hub.class_names(name, revision)):
        raise SettingsError(
            f"hf:{name} does not name its classes, and a wrong guess at their order would invert "
            "every score. Name them in the order that the model's card gives, as in "
            f"hf:{name}#classes=negative,neutral,positive"
        )


def _unnamed(labels: list[str]) -> bool:
    return all(re.fullmatch(r"(?i)label_\d+", str(label)) for label in labels)


def polarities(name: str, labels: list[str]) -> list[float]:
    """Each class's place from -1 to 1."""
    words = [label.lower() for label in labels]
    if len(words) in (2, 3, 5) and _unnamed(words):
        # `require_named_classes` keeps new topics from this; older ones must stay as they began.
        return [2 * at / (len(words) - 1) - 1 for at in range(len(words))]
    plain = 0.5 if any(word.startswith("very") for word in words) else 1.0
    values = []
    for word in words:
        if stars := re.fullmatch(r"([1-5]) stars?", word):
            values.append((int(stars[1]) - 3) / 2)
        elif found := re.match(r"(very)?[ _-]?(?:(pos|bullish)|(neg|bearish)|neu|mixed)", word):
            values.append((bool(found[2]) - bool(found[3])) * (1.0 if found[1] else plain))
    if len(values) < len(words) or not min(values) < 0 < max(values):
        raise SettingsError(
            f"hf:{name} is not a sentiment model: its classes are {', '.join(labels[:10])}. Name "
            "one with negative and positive classes, or with 1 to 5 stars."
        )
    return values
