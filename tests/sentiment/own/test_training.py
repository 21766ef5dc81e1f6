import polars as pl
import pytest

from ghvae.errors import HomeError, InputError, SettingsError
from ghvae.sentiment.accuracy import accuracy, as_labels
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.own import saving, training
from ghvae.sentiment.own.model import Own
from ghvae.sentiment.own.ngrams import ngrams
from ghvae.sentiment.scorer import readable, score_posts, score_texts
from tests.pipeline import real_data
from tests.sentiment.labelled import NAMES, reviews


def train(posts, encoder="off"):
    return training.train(readable(posts, {}), Embedder(encoder))


@pytest.fixture(scope="module")
def model():
    return train(reviews(300)).model


def scored(model, posts, encoder="off"):
    return posts.hstack(score_texts(Own(model, Embedder(encoder)), posts["text"]))


def test_it_learns_three_classes_or_two(model):
    assert accuracy(scored(model, reviews(200, seed=1)), True).macro_recall > 0.95
    two = train(reviews(100, labels=(-1, 1))).model
    found = scored(two, reviews(100, seed=1, labels=(-1, 1)))
    assert found["sentiment"].sign().to_list() == found["label"].to_list()


def test_posts_that_it_was_trained_on_score_no_surer_than_new_ones():
    posts = reviews(400, wrong=1.0)
    trained = train(posts)
    assert accuracy(trained.held_out, True).macro_recall < 0.42
    assert accuracy(scored(trained.model, posts), True).macro_recall < 0.42


def test_so_do_those_whose_topic_masks_a_name():
    posts = reviews(400, wrong=1.0).with_columns(topic=pl.lit("saya"))
    model = Own(train(posts).model, Embedder("off"))
    found = posts.hstack(score_posts(model, posts, {"saya": frozenset(["saya"])}))
    assert accuracy(found, True).macro_recall < 0.42


def test_with_the_encoder_it_reads_words_that_it_never_saw(encoder):
    things = ["food", "room", "staff", "film", "phone", "game", "trip", "song", "book"]
    words = {"tasty": 1, "comfy": 1, "superb": 1, "stale": -1, "filthy": -1, "dull": -1}
    rows = [(f"the {thing} was {word}", label) for thing in things for word, label in words.items()]
    model = train(pl.DataFrame(rows, ["text", "label"], orient="row"), "hub").model
    new = pl.DataFrame({"text": ["the food was mouldy", "the food was exquisite"]})
    assert scored(model, new, "hub")["sentiment"].sign().to_list() == [-1, 1]
    with pytest.raises(SettingsError, match="The encoder is needed"):
        scored(model, new, "off")


def test_copies_of_a_text_are_held_out_together():
    posts = pl.concat([reviews(150, wrong=1.0)] * 4)
    assert accuracy(train(posts).held_out, True).macro_recall < 0.45


def test_another_language_is_unread(model):
    texts = ["服务很差，我再也不会用了", "The parcel came late and the box was open", "jelek", "👍"]
    found = scored(model, pl.DataFrame({"text": [*texts, None]}))["sentiment"]
    assert found.is_null().to_list() == [True, True, False, False, True]


def test_held_out_posts_are_unread_where_new_ones_would_be():
    stray = pl.DataFrame({"text": ["服务很差，我再也不会用了"], "label": [-1]})
    held_out = train(pl.concat([stray, reviews(100)])).held_out
    assert held_out["sentiment"].is_null().arg_true().to_list() == [0]


def test_a_score_does_not_depend_on_its_batch(model):
    posts = reviews(50, seed=2)
    assert scored(model, posts)[7].rows() == scored(model, posts[7]).rows()


def test_hashes_never_change_since_saved_scorers_rest_on_them():
    words, characters = ngrams(pl.Series(["Ok 好"]))
    assert words.indices.tolist() == [352865, 469390, 705583]
    assert characters.indices.sum() == 8032915


def test_a_saved_scorer_gives_the_same_scores_and_damage_is_noticed(model, tmp_path):
    content, posts = bytearray(saving.to_bytes(model)), reviews(20)
    (path := tmp_path / "1.safetensors").write_bytes(content)
    assert scored(saving.load(path), posts).equals(scored(model, posts))
    content[len(content) // 2] ^= 1
    for damaged in (content, content[:100]):
        path.write_bytes(damaged)
        with pytest.raises(HomeError, match="missing or damaged"):
            saving.load(path)


@pytest.mark.parametrize(
    ("posts", "message"),
    [
        (reviews(20), "too few labelled posts: 20"),
        (reviews(200, labels=(1,)), "one class, positive"),
        (reviews(200, labels=(0, 1)), "0 negative"),
    ],
)
def test_too_few_posts_or_classes_are_refused(posts, message):
    with pytest.raises(InputError, match=message):
        train(posts)


@pytest.mark.slow
def test_real_tweets_and_reviews_are_learned():
    tweets = pl.read_csv(real_data("airline_tweets.csv"), infer_schema=False).select(
        "text", label=pl.col("airline_sentiment").replace_strict(list(NAMES.values()), list(NAMES))
    )
    bank = pl.read_parquet(real_data("incidents/bank_app.parquet"))
    bank = bank.select("text", label=as_labels(bank["score"])).filter(pl.col("label") != 0)
    for posts, n_trained, least in ((tweets, len(tweets) // 2, 0.75), (bank, 4_000, 0.92)):
        posts = posts.sample(fraction=1, shuffle=True, seed=0)
        model = train(posts[:n_trained]).model
        assert accuracy(scored(model, posts[n_trained:]), True).macro_recall >= least
