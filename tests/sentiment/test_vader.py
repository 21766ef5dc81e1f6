import multiprocessing
import random
import subprocess
import sys

import polars as pl
import psutil
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ghvae.errors import SettingsError
from ghvae.sentiment import vader, vader_worker
from ghvae.sentiment.scorers import Scoring, check_scorer, load_scorer

TEXTS = [f"{start} {n}" for n in range(200) for start in ("I LOVE it :D", "not good", "a table")]
SCRIPT = """
import polars as pl
from ghvae.sentiment import vader
from ghvae.sentiment.scorers import load_scorer

pl.thread_pool_size, vader.TEXTS_PER_WORKER = lambda: 2, 1
with load_scorer("vader") as scorer:
    print(scorer.score(pl.Series(["good", "bad"]))[0].sign().to_list(), flush=True)
    input()
"""


def score(texts):
    with load_scorer("vader") as scorer:
        return [series.to_list() for series in scorer.score(pl.Series(texts, dtype=pl.String))]


def compounds(texts):
    analyzer = SentimentIntensityAnalyzer()
    return [analyzer.polarity_scores(text)["compound"] for text in texts]


def workers(parent=None):
    children = psutil.Process(parent).children()
    running = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in running if vader_worker.__file__ in child.cmdline()]


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)
    monkeypatch.setattr(vader, "TEXTS_PER_WORKER", 100)


def test_scores_are_vaders_own_and_few_need_no_worker():
    with load_scorer("vader") as scorer:
        sentiment, intensity = scorer.score(pl.Series(TEXTS))
        assert not workers()
    assert sentiment.to_list() == compounds(TEXTS)
    assert intensity.to_list() == sentiment.abs().to_list()


@pytest.mark.parametrize(
    "text",
    [
        None,
        " ",
        "今天的天气很好 http://t.cn/A6hqzDzG 😀",
        "Очень плохой сервис @support",
        "Die Lieferung ist nicht gekommen und das ärgert mich",
        "El servicio es muy malo y no vuelvo",
        "#NAME?",
    ],
)
def test_what_it_cannot_read_is_null_not_neutral(text):
    assert score(["good", text])[0] == [compounds(["good"])[0], None]


@pytest.mark.parametrize(
    "text",
    [":(", "great ramen at 一蘭 last night", "I love the la la land of Rio de Janeiro"],
)
def test_english_with_a_foreign_touch_is_read(text):
    assert score([text])[0] == compounds([text])


def test_negations_and_idioms_score_as_in_vader_itself():
    words = "never so this without doubt not kind of the bomb kiss death good bad but yeah right"
    words += " no least very GOOD BUT Kind great!! ?? :) é"
    rng = random.Random(0)
    texts = [" ".join(rng.choices(words.split(), k=rng.randint(1, 14))) for _ in range(2_000)]
    assert score(texts)[0] == compounds(texts)


def test_no_texts():
    assert score([]) == [[], []]
    assert score([None]) == [[None], [None]]


def test_equal_texts_are_scored_once(monkeypatch):
    seen, real = [], vader_worker.compounds
    monkeypatch.setattr(vader_worker, "compounds", lambda some, _: seen.extend(some) or real(some))
    assert score(["good", "bad", "good"])[0] == compounds(["good", "bad", "good"])
    assert seen == ["good", "bad"]


def test_workers_give_the_same_scores_survive_a_loss_and_end(two_workers):
    with load_scorer("vader") as scorer:
        assert scorer.score(pl.Series(TEXTS))[0].to_list() == compounds(TEXTS)
        first, _ = workers()
        first.kill()
        assert scorer.score(pl.Series(TEXTS))[0].to_list() == compounds(TEXTS)
    assert not workers()


def test_a_script_needs_no_main_guard_and_its_workers_die_with_it(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script], text=True, **pipes) as parent:
        assert parent.stdout.readline() == "[1.0, -1.0]\n"
        started = workers(parent.pid)
        parent.kill()
    _, left = psutil.wait_procs(started, timeout=10)
    assert len(started) == 2
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)


def test_a_daemonic_process_may_have_workers(two_workers, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert score(TEXTS)[0] == compounds(TEXTS)


@pytest.mark.parametrize("name", ["Vader", "hf:", "cardiffnlp/roberta", ""])
def test_an_unknown_scorer_is_refused(name):
    with pytest.raises(SettingsError, match="Use vader, or hf:"):
        check_scorer(name)


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        *((f"My order {emoji}", -1) for emoji in ("😡", "🤬", "👎🏽", "💔", "☹️")),
        *((f"My order {emoji}", 1) for emoji in ("🔥🔥", "❤️", "😍")),
        ("My order 🚒", 0),
        ("still not here😡", -1),
        ("I don’t like this kettle", -1),
        ("Terrible<br>Awful", -1),
    ],
)
def test_emoji_and_markup_count_as_people_mean_them(text, sign):
    assert pl.Series(score([text])[0]).sign().item() == sign


def test_the_first_edition_scores_text_as_it_is_stored(two_workers):
    texts = ["I don’t like it", "<b>horrible</b>", "New kettle 🔥🔥", "aplikasi tolong diperbaiki"]
    texts += [f"{n} 😡 love" for n in range(200)]
    with load_scorer(Scoring("vader", None)) as scorer:
        found = scorer.read(pl.Series([*texts, "El servicio es muy malo y no vuelvo"]))
    assert found["sentiment"].to_list() == [*compounds(texts), None]
    assert found["language"][3] == "id"
