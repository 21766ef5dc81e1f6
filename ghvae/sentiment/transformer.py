"""A Hugging Face sentiment model."""

import logging
import re

import polars as pl
import torch

from ghvae.errors import SettingsError
from ghvae.sentiment import hub
from ghvae.sentiment.language import ENGLISH
from ghvae.sentiment.network import Network
from ghvae.sentiment.scripts import in_another_script
from ghvae.sentiment.stop_words import LISTS, stop_words

log = logging.getLogger(__name__)

# Tokenisers of several languages have over 100,000 tokens, and English ones about half that.
MULTILINGUAL_TOKENS = 100_000
OWN_SCRIPT_SHARE = 0.1
# A tokeniser has whole tokens for its own language's stop words, and for fewer of any other's.
OWN_LANGUAGE_SHARE = 0.85  # of the best language's share


class Transformer:
    def __init__(self, name: str, revision: str, masks_accounts: bool = True) -> None:
        model, tokenizer, missing = hub.load(name, revision, "AutoModelForSequenceClassification")
        if missing:
            raise SettingsError(
                f"hf:{name} has no trained classifier, so its scores would be random. Name a "
                "model that was tuned for sentiment."
            )
        labels = [str(label) for _, label in sorted(model.config.id2label.items())]
        self._polarities = torch.tensor(polarities(name, labels), dtype=torch.float64)
        self._network = Network(model, tokenizer)
        self._masks_accounts = masks_accounts
        tokens = pl.Series(list(tokenizer.get_vocab()))
        self._multilingual = len(tokens) > MULTILINGUAL_TOKENS
        own_script = in_another_script(tokens).sum() > OWN_SCRIPT_SHARE * len(tokens)
        self._reads_other_scripts = self._multilingual or own_script
        self._english_only = not self._reads_other_scripts and _languages(tokens) == {ENGLISH}

    def reads_script(self, texts: pl.Series) -> pl.Series:
        return texts.is_not_null() if self._reads_other_scripts else ~in_another_script(texts)

    def reads(self, texts: pl.Series, detected: pl.DataFrame) -> pl.Series:
        return ~detected["foreign"] if self._english_only else self.reads_script(texts)

    def score(self, texts: pl.Series) -> pl.DataFrame:
        """The expected polarity of a text's class, and its expected magnitude."""
        if self._masks_accounts:
            # As Cardiff's models were trained. To any model, a name or an address is noise.
            texts = texts.str.replace_all(r"https?://\S+", "http")
            texts = texts.str.replace_all(r"(^|[^\w])@\w(?:[\w.@-]*\w)?", "${1}@user")
        scores = torch.full((len(texts), 2), torch.nan, dtype=torch.float64)
        weights = torch.stack([self._polarities, self._polarities.abs()], dim=1)
        for members, output in self._network.outputs(texts.to_list()):
            scores[members] = output.logits.cpu().double().softmax(dim=1) @ weights
        return pl.DataFrame(
            scores.clamp(-1, 1).numpy(), schema=["sentiment", "intensity"], orient="row"
        ).fill_nan(None)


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


def polarities(name: str, labels: list[str]) -> list[float]:
    """Each class's place from -1 to 1."""
    words = [label.lower() for label in labels]
    if len(words) in (2, 3, 5) and all(re.fullmatch(r"label_\d", word) for word in words):
        log.warning("hf:%s does not name its classes; taking them as negative to positive.", name)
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
