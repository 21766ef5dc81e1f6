import subprocess
import sys

import polars as pl
import pytest

import ghvae
from ghvae.model import weights
from ghvae.model.settings import ModelSettings
from tests.pipeline import day, simulated

POSTS = simulated(25, shifts={20: -0.6})


@pytest.mark.parametrize("convert", [pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_every_kind_of_table_gives_the_same_scores(convert):
    scores = ghvae.detect(convert(POSTS))
    assert scores.equals(ghvae.detect(POSTS))
    assert scores.filter(status="drift")["day"].to_list() == [day(20)]


def test_repeats_count_once_and_rows_without_ids_all_count():
    twice = pl.concat([POSTS, POSTS])
    assert set(ghvae.detect(twice)["n_posts"]) == {30}
    assert set(ghvae.detect(twice.drop("id"))["n_posts"]) == {60}


def test_text_is_scored_and_options_are_taken():
    posts = simulated(3, text=True).rename({"created_at": "stamp"})
    scores = ghvae.detect(posts, time_column="stamp", timezone="Asia/Tokyo")
    assert scores["mean_sentiment"].min() > 0 and len(scores) == 4


def test_a_model_file_scores_every_day(tmp_path):
    (file := tmp_path / "1.safetensors").write_bytes(
        weights.to_bytes(weights.pretrained(ModelSettings()))
    )
    assert ghvae.detect(POSTS, file)["p_value"].equals(ghvae.detect(POSTS)["p_value"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"model": "nowhere"}, "models folder"), ({"false_alarm": 0.1}, "false_alarm_rate")],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(ghvae.GhvaeError, match=message):
        ghvae.detect(POSTS, **arguments)


def test_rows_that_are_left_out_are_warned_of():
    stamps = (
        pl.when(pl.col("id") == "a5").then(pl.lit("?")).otherwise(pl.col("created_at").cast(str))
    )
    with pytest.warns(UserWarning, match="1 rows are not posts"):
        ghvae.detect(POSTS.with_columns(created_at=stamps))


def test_it_loads_neither_prefect_nor_mlflow():
    code = "import sys; from ghvae import detect; print({'prefect', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
