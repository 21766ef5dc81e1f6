"""Tiny Hugging Face models of random weights."""

import pytest
import torch

transformers = pytest.importorskip("transformers")

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "day", "very"]
LABELS = ("positive", "negative", "neutral")


def save_model(folder, kind="BertForSequenceClassification", seed=0, tokens=TOKENS, labels=LABELS):
    torch.manual_seed(seed)
    config = getattr(transformers, kind).config_class(
        vocab_size=len(tokens),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=32,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
    )
    getattr(transformers, kind)(config).save_pretrained(folder)
    vocab = {token: at for at, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocab).save_pretrained(folder)
    return str(folder)
