"""The default scorer, with the real encoder. No text here is among those that it is fitted to."""

import numpy as np
import polars as pl
import pytest

from ghvae.sentiment import download
from ghvae.sentiment.accuracy import accuracy, as_labels
from ghvae.sentiment.embedding import embed
from ghvae.sentiment.encoder import prepare
from ghvae.sentiment.multilingual import fit
from ghvae.sentiment.multilingual.model import HEAD
from ghvae.sentiment.own import saving
from ghvae.sentiment.own.features import Vocabulary
from ghvae.sentiment.own.ngrams import ngrams
from tests.pipeline import query, real_data, run_steps
from tests.sentiment.scoring import scores, sentiment

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("encoder")]

SIGNS = {
    "cannot get into my account": -1,
    "Kindly sort this out, the heater failed again": -1,
    "Nobody wanted this redesign": -1,
    "My kettle 😡": -1,
    "Aplikasinya tidak bisa dibuka sejak kemarin": -1,
    "Die Lieferung ist nie angekommen": -1,
    "這個服務真的很差": -1,
    "Huono sovellus, ei toimi": -1,
    "No complaints about the screen": 1,
    "My kettle 😍": 1,
    "Llegó rapidísimo, muchas gracias": 1,
    "화질이 정말 마음에 들어요": 1,
    "Πολύ καλή εφαρμογή": 1,
}


def test_it_gets_the_sign_in_any_language():
    assert set(SIGNS).isdisjoint(fit.sentences()["text"])
    assert dict(zip(SIGNS, np.sign(sentiment("multilingual", list(SIGNS))), strict=True)) == SIGNS


def test_plain_facts_are_neutral_and_lost_text_is_unread():
    facts = ["The museum opens at ten", "¿Dónde está la estación?", "@ann https://example.org/a"]
    assert scores("multilingual", facts)["intensity"].max() < 0.5
    assert sentiment("multilingual", ["#NAME?", " ", None]) == [None] * 3


def test_a_score_does_not_depend_on_its_batch():
    texts = [f"the {thing} is fine I suppose" for thing in ("car", "tea", "bed", "pen", "map")]
    texts.append("and so it went on " * 40)
    alone = [sentiment("multilingual", [text])[0] for text in texts]
    assert sentiment("multilingual", texts) == pytest.approx(alone, abs=0.005)


def test_vectors_are_those_of_the_transformers_library():
    transformers = pytest.importorskip("transformers")
    from tokenizers import Tokenizer

    folder, text = download.encoder_folder("hub"), "la app se cierra sola, otra vez"
    ids = Tokenizer.from_file(str(folder / download.TOKENIZER)).encode(text).ids
    config = transformers.BertConfig(
        vocab_size=250_037, hidden_size=384, num_attention_heads=12, intermediate_size=1_536
    )
    import torch

    model = transformers.BertModel.from_pretrained(folder, config=config)
    expected = model(torch.tensor([ids])).last_hidden_state[0].mean(dim=0).detach().numpy()
    assert embed([text])[0] @ expected / np.linalg.norm(expected) > 0.9999


def test_the_shipped_head_was_fitted_to_these_sentences():
    written, shipped = fit.sentences(), saving.load(HEAD).classifier.characters
    _, characters = ngrams(prepare(written["text"]))
    expected = Vocabulary.fit(characters, written["label"].to_numpy())
    assert shipped.weights == pytest.approx(expected.weights, rel=1e-5)


@pytest.mark.parametrize("name", ["brand_best_buy", "polite_kindly", "negation_nobody"])
def test_names_polite_words_and_negations_do_not_flip_a_complaint(name, tmp_path):
    run_steps(tmp_path, real_data(f"exports/{name}.csv"))
    scorer, first = query(tmp_path, "select scorer, sentiment from posts order by id").row(0)
    assert scorer == "multilingual" and first < -0.2


def test_real_indonesian_reviews_get_their_sign():
    reviews = pl.read_parquet(real_data("incidents/bank_app.parquet")).sample(150, seed=0)
    found = scores("multilingual", reviews["text"]).with_columns(label=as_labels(reviews["score"]))
    assert accuracy(found, probabilistic=True).sign_recall > 0.82
