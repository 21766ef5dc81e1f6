import os
import re
import tempfile
from datetime import datetime

import polars as pl
import pytest
from markupsafe import Markup

import ghvae
from ghvae.errors import HomeError, InputError
from tests.pipeline import QUICK_TRAINING, configure, saved
from tests.references import DOCS
from tests.report.homes import calm, chatter, day

TOPIC = "<b>R&D</b>"


@pytest.fixture(scope="module")
def posts():
    """Version 4.2 of Acme turns sour, and the other topic has a rush of angry posts."""
    rows = []
    for version in ("4.0", "4.1", "4.2"):
        sour = version == "4.2"
        rows += calm(38 if sour else 40, 20, topic="Acme", version=version)
    for number in (38, 39):
        rows += chatter(number, 20, "Acme", mood=-0.6, extra="battery fire", version="4.2")
    rows += calm(40, 10, topic=TOPIC) + chatter(30, 40, TOPIC, mood=-0.5, extra="layoffs")
    frame = pl.DataFrame(rows, infer_schema_length=None)
    return frame.drop("day", "intensity").rename({"sentiment": "score"})


@pytest.fixture(scope="module")
def results(posts):
    return ghvae.monitor(posts.to_pandas().set_index("created_at"), encoder="off")


@pytest.mark.slow
def test_the_docs_example_runs_and_has_the_events_of_ghvae_run(
    posts, word_encoder, tracked_home, on_prefect, tmp_path_factory, monkeypatch, request
):
    folder, scratch = tmp_path_factory.mktemp("notebook"), tmp_path_factory.mktemp("scratch")
    configure(tracked_home, QUICK_TRAINING)
    path = saved(posts, folder / "posts.parquet")
    request.getfixturevalue("ghvae")("run", path, "--home", tracked_home)
    (folder / "ghvae-home").symlink_to(tracked_home)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    cells = {}
    for cell in re.findall(r"```python\n(.*?)```", (DOCS / "notebooks.md").read_text(), re.DOTALL):
        exec(cell, cells)

    stored = cells["stored"]
    assert {"Acme", TOPIC} == set(stored.events["topic"])
    found = cells["results"]
    assert found.events.equals(stored.events)
    assert found.evidence.equals(stored.evidence)
    assert found.scores.drop("scored_at").equals(stored.scores.drop("scored_at"))
    assert "layoffs" in cells["worst"]["title"] and "layoffs" in cells["quoted"]["item"][0]
    assert cells["answer"].alarmed
    assert cells["weeks"].evidence.filter(kind="slice")["item"].to_list() == ["version = 4.2"]
    assert sorted(os.listdir(folder)) == ["ghvae-home", "posts.parquet"]  # noqa: PTH208
    assert not list(scratch.iterdir())


def test_the_version_that_turned_sour_is_the_first_slice(results):
    (first,) = results.evidence.filter(topic="Acme", kind="slice", rank=1).to_dicts()

    assert (first["item"], first["changed"]) == ("version = 4.2", "mood")
    assert "version = 4.2: its mean went from +0.3" in repr(results.explain("Acme", day(38)))


def test_results_and_answers_show_as_html_without_scripts_and_as_text(results):
    answer = results.explain(TOPIC, datetime(2024, 3, 31, 12))

    for shown in (results, answer):
        html = shown._repr_html_()
        words = Markup(html[html.index("</style>") :]).striptags()
        assert "<script" not in html
        assert ":root" not in html
        assert TOPIC in words
        assert TOPIC in repr(shown)
        assert "layoffs" in words
    assert repr(results).startswith(f"{len(results.events)} events in 2 topics, 1 Mar to 9 Apr")


def test_the_plot_has_the_means_the_band_the_counts_and_the_events(results):
    figure, scores = results.plot(TOPIC), results.scores.filter(topic=TOPIC)
    traces = {trace.name: trace for trace in figure.data}

    assert list(traces["daily mean"].y) == scores["mean_sentiment"].to_list()
    assert set(traces["expected"].y) >= set(scores["expected_low"].drop_nulls())
    assert (list(traces["surge"].x), list(traces["surge"].y)) == ([day(30)], [50])
    assert len(figure.layout.shapes) == 1
    assert figure.layout.title.text == "&lt;b&gt;R&amp;D&lt;/b&gt;"


def test_options_apply_and_bad_rows_are_told(posts):
    few = posts.filter(topic=TOPIC).with_columns(pl.col("created_at").cast(pl.String))
    few[0, "created_at"] = "soon"
    with pytest.warns(UserWarning, match="1 row is not a post.*soon"):
        found = ghvae.monitor(few, encoder="off", exclude=[{"name": "news", "words": ["layoffs"]}])

    assert found.events.is_empty()
    assert "The rule 'news' left out 40 posts." in found.explain(TOPIC, "2024-03-31").why


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ([1, 2], "The table cannot be read: it is a list"),
        (pl.DataFrame(schema={"created_at": pl.Date, "text": pl.String}), "The table has no rows"),
        (pl.DataFrame({"text": ["a post"]}), "^The table: no column says when"),
    ],
)
def test_a_table_that_is_not_posts_is_named(frame, message):
    with pytest.raises(InputError, match=message):
        ghvae.monitor(frame)


def test_a_wrong_day_topic_or_home_is_named(results, tmp_path):
    with pytest.raises(InputError, match="'31/03/2024' is not a day"):
        results.explain("Acme", "31/03/2024")
    with pytest.raises(InputError, match="a first and a last day"):
        results.explain("Acme", day(30), against="2024-03-01")
    with pytest.raises(InputError, match="The nearest is 'Acme'"):
        results.plot("acme")
    with pytest.raises(HomeError, match="There is no home"):
        ghvae.open(tmp_path / "typo")
