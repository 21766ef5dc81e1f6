"""Models from a hub on loopback."""

import io
import os
import threading

import polars as pl
import pytest
import torch

from ghvae.errors import SettingsError
from tests.pipeline import between, query, run_steps, saved, simulated
from tests.sentiment.hub import serving
from tests.sentiment.models import save_model, transformers
from tests.sentiment.scoring import sentiment

pytestmark = pytest.mark.slow

NAME = "hf:acme/mood"
POSTS = simulated(3, "ab", per_day=5).drop("score").with_columns(text=pl.lit("good day"))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving(tmp_path, monkeypatch) as hub:
        monkeypatch.setattr(transformers.utils.hub.hf_api(), "endpoint", hub.url)
        yield hub


def load(home, topic, day):
    posts = between(POSTS, day, day).filter(topic=topic)
    run_steps(home, saved(posts, home.parent / f"{topic}{day}.csv"))


def scorings(home, topic):
    distinct = "select distinct scorer_version, round(sentiment, 4) from posts"
    return query(home, f"{distinct} where topic = '{topic}'").rows()


def test_a_topic_keeps_its_revision_until_it_is_rescored(hub, tmp_path, ghvae):
    home, os.environ["GHVAE_SCORER"] = tmp_path / "home", NAME
    first = hub.upload(save_model(tmp_path / "first"))
    load(home, "a", 0)

    second = hub.upload(save_model(tmp_path / "second", seed=1))
    load(home, "b", 0)
    load(home, "a", 1)
    (old,), (new,) = scorings(home, "a"), scorings(home, "b")
    assert (old[0], new[0]) == (first, second)
    assert old[1] != new[1]

    asked = len(hub.requests)
    load(home, "a", 2)
    assert len(hub.requests) == asked  # so it cannot wait for a hub that is out of reach

    ghvae("rescore", "--home", home)
    assert scorings(home, "a") == [new]


@pytest.fixture
def xlm_roberta(tmp_path):
    """As Cardiff's is published: pickled weights, and only SentencePiece's vocabulary."""
    import sentencepiece

    folder, vocabulary = tmp_path / "model", io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a good day", "a very bad day"] * 10),
        model_writer=vocabulary,
        vocab_size=18,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
    )
    kind = "XLMRobertaForSequenceClassification"
    save_model(folder, kind, tokens=list("abcdefghijklmnopqrstuvwxyz"))
    weights = getattr(transformers, kind).from_pretrained(folder).state_dict()
    torch.save(weights, folder / "pytorch_model.bin")
    for path in [*folder.glob("*.safetensors"), *folder.glob("token*"), *folder.glob("vocab*")]:
        path.unlink()
    (folder / "sentencepiece.bpe.model").write_bytes(vocabulary.getvalue())
    return folder


def test_xlm_roberta_loads_and_asks_for_no_conversion(hub, xlm_roberta, monkeypatch):
    os.environ.pop("DISABLE_SAFETENSORS_CONVERSION", None)
    conversions = []
    monkeypatch.setattr(
        transformers.modeling_utils, "auto_conversion", lambda *a, **k: conversions.append(a)
    )
    hub.upload(xlm_roberta)
    short, long = sentiment(NAME, ["a good day", "a very bad day " * 100])
    for thread in threading.enumerate():
        if "conversion" in thread.name:
            thread.join()
    assert abs(short - long) > 0
    assert conversions == []


def test_a_model_that_the_hub_lacks_is_named(hub, tmp_path):
    hub.upload(tmp_path / "empty")
    with pytest.raises(SettingsError, match="acme/mood cannot be loaded"):
        sentiment(NAME, ["good"])
