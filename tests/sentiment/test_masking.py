import polars as pl
import pytest

from ghvae.flows.runs import command
from ghvae.ingest.topics import rename_topic
from ghvae.sentiment.masking import mask
from tests.pipeline import between, configure, query, run_steps, saved, simulated, value

POSTS = simulated(3, per_day=2).drop("score")
SCORES = "select distinct sentiment from posts"


@pytest.mark.parametrize(
    ("name", "text", "masked"),
    [
        ("Best Buy", "BEST BUY, best-buy and #BestBuy's", "X, X and X's"),
        ("best_buy", "Best Buy is the best buyer", "X is the best buyer"),
        ("$META", "$meta is no metal", "X is no metal"),
        ("C++ (beta)", "c++ (beta) crashes", "X crashes"),
        ("Сбер", "Сбер не сбережёт", "X не сбережёт"),
        ("好想你", "买了好想你的枣", "买了X的枣"),
        ("Joy", "用Joy很好", "用X很好"),
        ("a", "a good day", "a good day"),
        ("-", "so-so", "so-so"),
    ],
)
def test_a_name_is_found_however_it_is_written(name, text, masked):
    assert mask(pl.Series([text]), [name]).item() == masked


def load(home, topic, text, day=0):
    posts = between(POSTS, day, day).with_columns(topic=pl.lit(topic), text=pl.lit(text))
    run_steps(home, saved(posts, home.parent / f"{topic}{day}.csv"))


def test_a_brand_scores_the_same_whatever_it_is_called(tmp_path, ghvae):
    configure(home := tmp_path / "home", "")
    for brand in ("Best Buy", "Acme", "Killer Burger"):
        load(home, brand, f"{brand} lost my order")
    assert value(home, SCORES) < 0

    with command(home, "topics") as run:
        rename_topic(run, "Best Buy", "shop")
    load(home, "shop", "Best Buy lost my order", day=1)
    ghvae("rescore", "--home", home)
    assert value(home, SCORES) < 0


def test_a_new_keyword_is_masked_by_a_rescore_and_not_before(tmp_path, ghvae):
    load(home := tmp_path / "home", "shop", "Best Buy lost my order")
    before = value(home, SCORES)
    configure(home, '[topics]\nshop = ["best buy"]')
    load(home, "shop", "Best Buy lost my order", day=1)
    assert query(home, "select sentiment from posts")["sentiment"].to_list() == [before] * 4

    assert "masks best buy, shop" in ghvae("rescore", "--home", home, "--dry-run").stdout
    ghvae("rescore", "--home", home)
    assert value(home, SCORES) < 0 < before
