"""An encoder that the user names for an own scorer, in place of the product's."""

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from ghvae.errors import SettingsError
from ghvae.sentiment import hub
from ghvae.sentiment.network import Network

MAX_TOKENS = 128  # what the paraphrase models were trained on


class NamedEncoder:
    def __init__(self, model: str, revision: str) -> None:
        network, tokenizer, missing = hub.load(model, revision, "AutoModel")
        if any(not name.startswith("pooler.") for name in missing):  # the pooler is not used
            raise SettingsError(
                f"{model} lacks some of an encoder's weights, so its features would be random. "
                "Name a sentence encoder."
            )
        self._network = Network(network, tokenizer, MAX_TOKENS)
        self._width = network.config.hidden_size

    def encode(self, texts: pl.Series) -> NDArray[np.float32]:
        """Unit vectors; zeros for a text outside its vocabulary."""
        vectors = torch.zeros(len(texts), self._width)
        for members, output in self._network.outputs(texts.to_list()):
            vectors[members] = output.last_hidden_state.mean(dim=1).cpu()
        return torch.nn.functional.normalize(vectors).numpy()
