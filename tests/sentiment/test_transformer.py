"""With a tiny model of random weights, so that no test needs the network."""

import polars as pl
import pytest

from ghvae.errors import SettingsError
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.own.model import Own
from ghvae.sentiment.own.training import train
from ghvae.sentiment.scorer import readable, score_texts
from ghvae.sentiment.scorers import load_model, newest
from ghvae.sentiment.transformer import polarities
from tests.sentiment.labelled import reviews
from tests.sentiment.models import TOKENS, save_model, transformers
from tests.sentiment.scoring import scores, sentiment

pytestmark = pytest.mark.slow  # importing transformers takes seconds

TEXTS = ["good", "bad day", "very very good day", "good day", "day " * 100]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("model"))


def test_scores_agree_with_the_stock_pipeline(model):
    stock = transformers.pipeline("text-classification", model, top_k=None)
    answers = stock(TEXTS, truncation=True, max_length=32)
    shares = [{one["label"]: one["score"] for one in classes} for classes in answers]
    found = scores(f"hf:{model}", TEXTS)
    assert found["sentiment"].std() > 0.01
    for column, sign in (("sentiment", -1), ("intensity", 1)):
        expected = [share["positive"] + sign * share["negative"] for share in shares]
        assert found[column].to_list() == pytest.approx(expected, abs=1e-5)


def test_text_outside_its_vocabulary_is_null(model):
    found = sentiment(f"hf:{model}", ["今天很好", "unheard words", None, "good day"])
    assert [one is None for one in found] == [True, True, True, False]
    assert sentiment(f"hf:{model}", ["今天很好"]) == [None]


def test_a_model_without_a_classifier_or_without_files_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="no trained classifier"):
        score(f"hf:{save_model(tmp_path / 'bare', 'BertModel')}", "good")
    with pytest.raises(SettingsError, match="cannot be loaded"):
        score(f"hf:{tmp_path}", "good")


def test_classes_without_names_are_refused_until_the_user_names_them(model, tmp_path):
    name = f"hf:{save_model(tmp_path, labels=['LABEL_0', 'LABEL_1', 'LABEL_2'])}"
    with pytest.raises(SettingsError, match=r"does not name its classes.*#classes=negative"):
        score(name, "good")
    assert score(f"{name}#classes=positive,negative,neutral", "good") == score(
        f"hf:{model}", "good"
    )
    with pytest.raises(SettingsError, match="has 3 classes, and 2 are named"):
        score(f"{name}#classes=positive,negative", "good")

    # A topic that took it from an earlier release goes on as it began.
    begun = score_texts(load_model(newest(name, None), None, Embedder("off")), pl.Series(["good"]))
    assert begun["sentiment"].to_list() == score(f"{name}#classes=neg,neu,pos", "good")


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


def score(scoring, *texts):
    return sentiment(scoring, texts)


def test_a_long_post_fits_roberta_which_has_fewer_positions(tmp_path):
    folder = save_model(tmp_path, "RobertaForSequenceClassification")
    assert score(f"hf:{folder}", "good day " * 100) != [None]


def test_accounts_links_and_markup_do_not_count(model):
    texts = (
        "@good bad day very day http://good.day",
        "@bad <b>bad</b> day very day http://bad.day",
    )
    first, second = score(f"hf:{model}", *(f"{text} day day day day day day" for text in texts))
    assert first == second is not None


def test_an_english_model_leaves_other_languages_unread(tmp_path):
    spanish = "el servicio es muy malo y no vuelvo"
    english = ["about", "because", "which", "their", "would", "these"]
    folder = save_model(tmp_path, tokens=[*TOKENS, *english, *spanish.split()])
    found = score(f"hf:{folder}", spanish, "very good day")
    assert [one is None for one in found] == [True, False]


def test_a_folder_that_changed_is_not_taken_for_the_same_scorer(tmp_path):
    pinned = newest(f"hf:{save_model(tmp_path)}", None)
    save_model(tmp_path, seed=1)
    with pytest.raises(SettingsError, match="has changed"):
        load_model(pinned, None, Embedder("off"))


def test_an_encoder_adds_its_features_to_an_own_scorer(tmp_path):
    posts = reviews(100)
    words = sorted(set(posts["text"].str.split(" ").explode()))
    named = save_model(tmp_path, "BertModel", tokens=[*TOKENS, *words])
    own = train(readable(posts, {}), Embedder("off"), named).model
    assert abs(own.classifier.coefficients[-16:]).min() > 0
    new = reviews(20, seed=1, labels=(-1, 1))
    found = score_texts(Own(own, Embedder("off")), new["text"])
    assert found["sentiment"].sign().to_list() == new["label"].to_list()


def test_damaged_weights_are_named(tmp_path):
    save_model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(SettingsError, match="cannot be loaded"):
        score(f"hf:{tmp_path}", "good")
