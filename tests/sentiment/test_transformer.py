"""With a tiny model of random weights, so that no test needs the network."""

import polars as pl
import pytest
import torch

from ghvae.errors import SettingsError
from ghvae.sentiment.scorers import load_scorer
from ghvae.sentiment.transformer import polarities

transformers = pytest.importorskip("transformers")

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "day", "very"]
TEXTS = ["good", "bad day", "very very good day", "good day", "day " * 100]


def save_model(folder, kind="BertForSequenceClassification"):
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(TOKENS),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=32,
        initializer_range=0.5,
        id2label={0: "positive", 1: "negative", 2: "neutral"},
    )
    getattr(transformers, kind)(config).save_pretrained(folder)
    vocab = {token: at for at, token in enumerate(TOKENS)}
    transformers.BertTokenizer(vocab=vocab).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("model"))


def test_scores_agree_with_the_stock_pipeline(model):
    stock = transformers.pipeline("text-classification", model, top_k=None)
    answers = stock(TEXTS, truncation=True, max_length=32)
    shares = [{one["label"]: one["score"] for one in classes} for classes in answers]
    with load_scorer(f"hf:{model}") as scorer:
        sentiment, intensity = scorer.score(pl.Series(TEXTS))
    assert sentiment.std() > 0.01
    for found, sign in ((sentiment, -1), (intensity, 1)):
        expected = [share["positive"] + sign * share["negative"] for share in shares]
        assert found.to_list() == pytest.approx(expected, abs=1e-5)


def test_text_outside_its_vocabulary_is_null(model):
    with load_scorer(f"hf:{model}") as scorer:
        sentiment, _ = scorer.score(pl.Series(["今天很好", "unheard words", None, "good day"]))
        assert scorer.score(pl.Series([None]))[0].to_list() == [None]
    assert sentiment.is_null().to_list() == [True, True, True, False]


def test_a_model_without_a_classifier_or_without_files_is_refused(tmp_path):
    bare = save_model(tmp_path / "bare", "BertModel")
    with pytest.raises(SettingsError, match="no trained classifier"), load_scorer(f"hf:{bare}"):
        pass
    with pytest.raises(SettingsError, match="cannot be loaded"), load_scorer(f"hf:{tmp_path}"):
        pass


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["NEG", "NEU", "POS"], [-1, 0, 1]),
        (["LABEL_0", "LABEL_1"], [-1, 1]),
        (["1 star", "2 stars", "3 stars", "4 stars", "5 stars"], [-1, -0.5, 0, 0.5, 1]),
        (["Very Negative", "Negative", "Positive", "Very Positive"], [-1, -0.5, 0.5, 1]),
    ],
)
def test_classes_get_their_polarity(labels, expected):
    assert polarities("model", labels) == expected


def test_a_model_of_something_else_is_refused():
    with pytest.raises(SettingsError, match="not a sentiment model"):
        polarities("model", ["contradiction", "neutral", "entailment"])
