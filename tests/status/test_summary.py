import re
import shlex
import socket
from datetime import UTC, date, datetime

import pytest

from ghvae.connectors.step import poll_source
from ghvae.flows.runs import publish, running
from ghvae.status.summary import lines, markdown, verdict
from tests.pipeline import configure, run_steps, saved, simulated

SOURCE = '[[sources]]\nname = "drop"\npath = "inbox"\n'


def poll(home):
    with running(home, "ingest") as run:
        poll_source(run, run.settings.sources[0])
        run.record()
    return run


def test_a_summary_covers_every_poll_since_the_last_one(tmp_path, ghvae):
    configure(tmp_path, SOURCE)
    with saved(simulated(1), tmp_path / "inbox/posts.csv").open("a") as file:
        file.write("x,no date,a,user1,0.5\n")
    assert verdict(poll(tmp_path))[0] == "Completed"
    timeless = [tmp_path / f"inbox/timeless{number}.csv" for number in range(6)]
    for number, file in enumerate(timeless):
        file.write_text(f"text\nno time {number}\n")
    name, message = verdict(poll(tmp_path))
    assert name == "Partial" and message.count("time_column") == 6
    for file in timeless:
        file.unlink()

    summary = markdown(run_steps(tmp_path))
    assert "In 3 runs since" in summary and "| 31 | 30 | 0 | 0 | 1 |" in summary
    assert "`posts.csv` of `drop`: 1 row (line 32)" in summary and "no date" not in summary
    assert "## What failed\n" not in summary and "tries" not in summary
    assert all(file.name in summary.partition("in earlier runs")[2] for file in timeless)
    (command,) = re.findall("`ghvae (.*)`", summary)
    assert "no date" in ghvae(*shlex.split(command)).stdout

    summary = markdown(run_steps(tmp_path))
    assert "In 1 run since" in summary and "| 0 | 0 | 0 | 0 | 0 |" in summary
    assert "timeless" not in summary and "line 32" not in summary


def test_both_summaries_show_open_events_and_today(tmp_path):
    now = datetime.now(UTC)
    event = {"event_id": "e", "topic": "a", "detected_on": date(2024, 1, 1), "summary": "A *fall*."}
    event |= {"title": "cannot log in", "kind": "surge", "direction": "down", "state": "open"}
    hour = {"day": now.date(), "hour": now, "n_posts": 90, "n_negative": 60}
    hour |= {"expected_posts": 9.6, "expected_negative": 2.2}
    statuses = {"a": "surge", "b": "stable", "c": "stable"}
    with running(tmp_path, "daily") as run, run.home.writing() as db:
        db.upsert("drift_events", [event])
        db.upsert("drift_hours", [hour | {"topic": t, "status": s} for t, s in statuses.items()])
    surge = "a: surge, 90 posts (10 expected), 60 negative (2 expected)"
    assert lines(run)[-3:] == [
        "Ongoing  a, open: A *fall*. (e)",
        f"Today    {surge}",
        "Today    other topics: 2 stable",
    ]
    shown = markdown(run)
    assert "## Still open\n\n- `a`: surge, down, open (`e`). See `ghvae explain" in shown
    assert surge in shown and "fall" not in shown and "log in" not in shown


def test_a_summary_keeps_advice_to_paste_and_no_quoted_cell(tmp_path):
    with running(tmp_path, "daily") as run:
        run.source_errors.append("""'zebra' is no time. Add `date_format = "%d/%m"`.\nzebra""")
    assert """`` … is no time. Add `date_format = "%d/%m"`. ``""" in markdown(run)
    assert "zebra" not in markdown(run)


def test_a_retraining_that_trains_nothing_gives_the_true_reason(tmp_path):
    with running(tmp_path, "retrain") as run, run.home.writing() as db:
        db.upsert("topics", [{"topic": "a", "built_through": date(2024, 1, 3)}])
    assert verdict(run) == (
        "Not trained",
        "The home has too few days with enough posts to train on.",
    )
    with run.home.writing() as db:
        db.upsert("models", [{"model_version": 2, "trained_through": date(2024, 1, 3)}])
    assert verdict(run)[1] == "No day has come since the last training, through 2024-01-03."


def test_a_copy_that_is_behind_is_not_green(tmp_path, ghvae):
    pytest.importorskip("psycopg2", reason="the extra `postgres` is not installed")
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unlistening.getsockname()[1]}"
        configure(tmp_path, f'[[publish]]\nurl = "postgresql://me:hunter2@{address}/db"')
        with running(tmp_path, "daily") as run:
            publish(run)
    assert verdict(run)[0] == "Partial"
    shown = ghvae("status", "--home", tmp_path, status=1).stdout
    for text in (verdict(run)[1], markdown(run), lines(run)[-1], shown):
        assert address in text and "behind" in text and "hunter2" not in text
