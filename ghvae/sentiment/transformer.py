"""A Hugging Face sentiment model, on a GPU where there is one.

It runs in float32 throughout. Lower precision or quantised weights would make a post's score
depend on its batch, which would be drift of our own making.
"""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import torch

from ghvae.errors import SettingsError
from ghvae.sentiment.language import in_another_script

log = logging.getLogger(__name__)

MAX_TOKENS = 512
TEXTS_PER_ROUND = 10_000  # tokenised and sorted together
BATCH_TOKENS = {"cpu": 1_024, "mps": 8_192, "cuda": 32_768}
MAX_UNKNOWN_SHARE = 0.5
# Tokenisers of several languages have over 100,000 tokens, and English ones about half that.
MULTILINGUAL_TOKENS = 100_000
OWN_SCRIPT_SHARE = 0.1


class Transformer:
    def __init__(self, name: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            import transformers
        except ImportError:
            raise SettingsError(
                f"The scorer hf:{name} needs an extra: in a clone, pip install '.[transformers]'"
            ) from None
        transformers.logging.disable_progress_bar()
        place = str(Path(name).expanduser()) if name.startswith("~") else name
        try:
            model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
                place, trust_remote_code=False, output_loading_info=True
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                place, trust_remote_code=False
            )
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SettingsError(
                f"The scorer hf:{name} cannot be loaded: {cause} Check its name and the network, "
                "or name a folder that holds the model."
            ) from None
        if report["missing_keys"]:
            raise SettingsError(
                f"hf:{name} has no trained classifier, so its scores would be random. Name a "
                "model that was tuned for sentiment."
            )
        labels = [str(label) for _, label in sorted(model.config.id2label.items())]
        self._polarities = torch.tensor(polarities(name, labels), dtype=torch.float64)
        self._device = _best_device()
        self._model = model.to(self._device, torch.float32).eval()
        positions = getattr(model.config, "max_position_embeddings", MAX_TOKENS)
        self._max_tokens = min(self._tokenizer.model_max_length, MAX_TOKENS, positions)
        tokens = pl.Series(list(self._tokenizer.get_vocab()))
        self._reads_other_scripts = len(tokens) > MULTILINGUAL_TOKENS or in_another_script(
            tokens
        ).sum() > OWN_SCRIPT_SHARE * len(tokens)

    def score(self, texts: pl.Series) -> pl.DataFrame:
        """The expected polarity of a text's class, and its expected magnitude."""
        scores = torch.full((len(texts), 2), torch.nan, dtype=torch.float64)
        weights = torch.stack([self._polarities, self._polarities.abs()], dim=1)
        readable = texts.is_not_null() if self._reads_other_scripts else ~in_another_script(texts)
        rows = readable.arg_true()
        for start in range(0, len(rows), TEXTS_PER_ROUND):
            some = rows.slice(start, TEXTS_PER_ROUND)
            for members, probabilities in self._classify(texts.gather(some).to_list()):
                scores[some.gather(members).to_list()] = probabilities @ weights
        return pl.DataFrame(
            scores.clamp(-1, 1).numpy(), schema=["sentiment", "intensity"], orient="row"
        ).fill_nan(None)

    def _classify(self, texts: list[str]) -> Iterator[tuple[list[int], torch.Tensor]]:
        encoded = self._tokenizer(texts, truncation=True, max_length=self._max_tokens)
        lengths = {at: len(ids) for at, ids in enumerate(encoded["input_ids"]) if self._knows(ids)}
        for members in _batches(lengths, BATCH_TOKENS[self._device]):
            inputs = {
                key: torch.tensor([values[at] for at in members], device=self._device)
                for key, values in encoded.items()
            }
            with torch.inference_mode():
                logits = self._model(**inputs).logits
            yield members, logits.cpu().double().softmax(dim=1)

    def _knows(self, ids: list[int]) -> bool:
        n_words = len(ids) - self._tokenizer.num_special_tokens_to_add()
        return ids.count(self._tokenizer.unk_token_id) < MAX_UNKNOWN_SHARE * n_words


def _batches(lengths: dict[int, int], budget: int) -> Iterator[list[int]]:
    """Texts of equal length, so that nothing is spent on padding."""
    by_length: dict[int, list[int]] = {}
    for at, length in lengths.items():
        by_length.setdefault(length, []).append(at)
    for length, members in by_length.items():
        size = max(budget // length, 1)
        yield from (members[start : start + size] for start in range(0, len(members), size))


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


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
