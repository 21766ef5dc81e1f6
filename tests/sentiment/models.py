"""Tiny Hugging Face models of random weights, and a hub on loopback that serves them."""

import hashlib
from pathlib import Path

import pytest
import torch

from tests.loopback import Answer, Server

transformers = pytest.importorskip("transformers")

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "day", "very"]


def save_model(folder, kind="BertForSequenceClassification", seed=0, tokens=TOKENS):
    torch.manual_seed(seed)
    config = getattr(transformers, kind).config_class(
        vocab_size=len(tokens),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=32,
        initializer_range=0.5,
        id2label={0: "positive", 1: "negative", 2: "neutral"},
    )
    getattr(transformers, kind)(config).save_pretrained(folder)
    vocab = {token: at for at, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocab).save_pretrained(folder)
    return str(folder)


class Hub(Server):
    """One repository. The headers are those that huggingface_hub's file_download.py reads."""

    def __init__(self):
        super().__init__()
        self.commits = {}

    def upload(self, folder):
        commit = f"{len(self.commits) + 1:040x}"
        self.commits[commit] = Path(folder)
        return commit

    def answer(self, request):
        revision, _, name = request.path.partition("/resolve/")[2].partition("/")
        commit = max(self.commits) if revision == "main" else revision
        headers = (("X-Repo-Commit", commit),)
        if commit not in self.commits or not (file := self.commits[commit] / name).is_file():
            return Answer(404, b"", (*headers, ("X-Error-Code", "EntryNotFound")))
        content = file.read_bytes()
        return Answer(200, content, (*headers, ("ETag", hashlib.sha1(content).hexdigest())))
