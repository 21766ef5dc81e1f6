"""Where the encoder comes from, and what goes on without it. The hub is on loopback."""

import os

import pytest

from ghvae.sentiment import download
from ghvae.sentiment.download import NoEncoderError, encoder_folder
from ghvae.store.home import Home
from tests.loopback import Answer
from tests.pipeline import run_steps, saved, simulated, value
from tests.sentiment.hub import serving

POSTS = simulated(2, per_day=2, text=True)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    del os.environ["GHVAE_SCORER"], os.environ["GHVAE_ENCODER"]
    encoder_folder.cache_clear()
    with serving(tmp_path, monkeypatch) as hub:
        yield hub
    encoder_folder.cache_clear()


def test_it_is_downloaded_once_and_the_hub_is_never_asked_again(hub, tmp_path, caplog):
    (folder := tmp_path / "model").mkdir()
    for name in ("config.json", *download.SHA256):
        (folder / name).write_text(name)
    hub.commits[download.REVISION] = folder
    with caplog.at_level("INFO", "ghvae"):
        assert (encoder_folder("hub") / download.WEIGHTS).read_text() == download.WEIGHTS
    assert "once: 480 MB" in caplog.text

    hub.requests.clear()
    encoder_folder.cache_clear()
    assert (encoder_folder("hub") / download.TOKENIZER).exists()
    assert not hub.requests


def test_without_it_text_is_refused_and_nothing_is_stored(hub, tmp_path):
    hub.fail_next(Answer(503))
    with pytest.raises(NoEncoderError, match=r'encoder = "FOLDER".*--scorer vader'):
        run_steps(tmp_path / "home", saved(POSTS, tmp_path / "posts.csv"))
    with Home(tmp_path / "home").reading() as db:
        assert db.count("posts") == db.count("topics") == 0


def test_without_it_posts_with_their_own_sentiment_load(hub, tmp_path, caplog):
    posts = POSTS.with_columns(simulated(2, per_day=2)["score"])
    run_steps(tmp_path / "home", saved(posts, tmp_path / "posts.csv"))
    assert value(tmp_path / "home", "select count(sentiment) from posts") == 4
    assert "Themes and search wait for the encoder" in caplog.text


def test_a_folder_must_hold_that_very_model(tmp_path):
    with pytest.raises(NoEncoderError, match=r"tokenizer\.json is missing"):
        encoder_folder(str(tmp_path))
    (tmp_path / download.TOKENIZER).write_text("{}")
    with pytest.raises(NoEncoderError, match="damaged, or is not that of"):
        encoder_folder(str(tmp_path))


@pytest.mark.slow
def test_a_folder_stands_in_for_the_hub(encoder):
    folder = encoder_folder("hub")
    assert encoder_folder(str(folder)) == folder
