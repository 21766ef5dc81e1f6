import re
import tomllib

import pytest

from ghvae.config import Settings, load_settings
from ghvae.errors import SettingsError
from tests.pipeline import configure


def test_the_environment_beats_the_file(tmp_path, monkeypatch):
    configure(tmp_path, "\ufeffmin_posts = 9\nfalse_alarm_rate = 0.01\n[model]\nsteps = 5")
    monkeypatch.setenv("GHVAE_MIN_POSTS", "3")
    monkeypatch.setenv("GHVAE_MODEL__MIXTURE", "false")
    settings = load_settings(tmp_path)
    assert (settings.min_posts, settings.false_alarm_rate) == (3, 0.01)
    assert (settings.model.steps, settings.model.mixture) == (5, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min_post = 3", "`min_post`. Did you mean `min_posts`"),
        ("steps = 3", "Did you mean `model.steps`"),
        ("[model]\nstepz = 3", "`model.stepz`"),
        ('[[sources]]\npath = "a"\ntime_colum = "t"', r"sources\[0\].time_colum"),
        ('[alerts]\ndirection = ["down"]', r"`directions`, under `\[\[alerts.rules\]\]`"),
        ('[[exclude]]\nname = "a"\nword = ["b"]', "Did you mean `words`"),
        ('[[publish]]\nurl = "s3://a"\nmin_posts = 3', "`min_posts`, at the top of the file"),
        ("[[known_days]]\nlast_day = 2025-01-01", r"known_days\[0\].*first_day"),
        ("false_alarm_rate = 5", "`false_alarm_rate` cannot be used"),
        ('timezone = "Mars/Olympus"', "Unknown timezone"),
        ('[[sources]]\npath = "a"\n[[sources]]\npath = "a"', "Two sources"),
        ("min_posts = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    configure(tmp_path, text)
    with pytest.raises(SettingsError, match=message):
        load_settings(tmp_path)


def test_the_moods_rate_follows_the_budget_unless_it_is_set(tmp_path):
    configure(tmp_path, "alarms_per_year = 6")
    assert load_settings(tmp_path).false_alarm_rate == 0.01
    configure(tmp_path, "alarms_per_year = 6\nfalse_alarm_rate = 0.005")
    assert load_settings(tmp_path).false_alarm_rate == 0.005


def test_a_misspelt_variable_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("GHVAE_MINPOSTS", "3")
    with pytest.raises(SettingsError, match="GHVAE_MIN_POSTS"):
        load_settings(tmp_path)


def test_init_writes_the_defaults_and_keeps_a_file_that_exists(tmp_path, ghvae, monkeypatch):
    for name in ("GHVAE_SCORER", "GHVAE_ENCODER"):
        monkeypatch.delenv(name)
    ghvae("init", "--home", tmp_path)
    assert load_settings(tmp_path) == Settings()
    text = (tmp_path / "ghvae.toml").read_text()
    uncommented = re.sub(r"(?m)^# (\w+ = |\[)", r"\1", text)
    configure(tmp_path, uncommented)
    assert tomllib.loads(uncommented)["min_posts"] == Settings().min_posts
    assert len(load_settings(tmp_path).sources) == 3
    assert "left as it is" in ghvae("init", "--home", tmp_path).stdout
    assert (tmp_path / "ghvae.toml").read_text() == uncommented
