import os
import re
import signal
import socket
import subprocess
from types import SimpleNamespace

import httpx
import psutil
import pytest
from filelock import FileLock

from ghvae.store.home import Home
from tests.loopback import Webhook
from tests.pipeline import value
from tests.serving import (
    BIN,
    DAYS,
    SCHEDULE,
    alive,
    ask,
    clean_environment,
    free_ports,
    run_flow,
    score_on_schedule,
    wait_for,
)
from tests.surging import SURGING, Collector, assert_one_alert

pytestmark = pytest.mark.skipif(os.name != "posix", reason="serve needs process groups")


def command(home, ports):
    flags = ["--prefect-port", str(ports[0]), "--mlflow-port", str(ports[1])]
    return [BIN / "ghvae", "serve", "--home", home, *flags]


def refusal(home, ports):
    done = subprocess.run(
        command(home, ports), env=clean_environment(), capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal(tmp_path, [*free_ports(1), port])
    assert f"Port {port} is already in use. Choose another with --mlflow-port." in message


def test_one_port_cannot_serve_both(tmp_path):
    assert "--mlflow-port" in refusal(tmp_path, free_ports(1) * 2)


def test_a_second_serve_on_a_home_is_refused_and_leaves_the_first_alone(tmp_path):
    (tmp_path / "serve.url").write_text("the first one's")
    with FileLock(tmp_path / "serve.lock"):
        assert "already running" in refusal(tmp_path, free_ports(2))
    assert (tmp_path / "serve.url").exists()


def test_a_home_of_a_newer_format_is_refused_untouched(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 999}')
    assert "Upgrade ghvae" in refusal(tmp_path, free_ports(2))
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]


def test_a_mistyped_schedule_is_named(tmp_path):
    (tmp_path / "ghvae.toml").write_text('[schedule]\nscore = "every day"')
    assert "`schedule.score` is 'every day'" in refusal(tmp_path, free_ports(2))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One `serve` for the tests below, started by a user who has a Prefect of their own."""
    folder, ports = tmp_path_factory.mktemp("served"), free_ports(2)
    home, theirs = Home(folder / "my home"), folder / "theirs"
    home.path.mkdir()
    theirs.mkdir()
    their_url = f"sqlite+aiosqlite:///{theirs}/named.db"
    (folder / ".env").write_text(f"PREFECT_API_DATABASE_CONNECTION_URL={their_url}")
    variables = clean_environment() | {"PREFECT_HOME": str(theirs)}
    with Webhook() as hook:
        (home.path / "ghvae.toml").write_text(f'{SCHEDULE}[alerts]\nurls = ["{hook.apprise_url}"]')
        with subprocess.Popen(
            command(home.path, ports), cwd=folder, env=variables, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                printed = [process.stdout.readline() for _ in range(3)]
                api = f"http://127.0.0.1:{ports[0]}/api"
                score_on_schedule(home, api)
                yield SimpleNamespace(
                    home=home,
                    api=api,
                    ports=ports,
                    printed=printed,
                    hook=hook,
                    theirs=theirs,
                    process=process,
                )
            finally:
                process.kill()


def test_a_dropped_file_is_scored_on_schedule_and_alerts_once(served):
    assert len(ask(f"{served.api}/deployments/filter")) == 3
    assert value(served.home.path, "select count(*) from drift_scores") == DAYS
    (alert,) = served.hook.messages
    assert alert["title"] == "Sentiment drift in phones"
    assert "battery" in alert["message"]
    assert "@everyone" not in alert["message"]


def test_an_event_can_be_marked_while_serve_runs(served, ghvae):
    event = value(served.home.path, "select event_id from drift_events")
    ghvae("mark", event, "real", "--home", served.home.path)
    assert value(served.home.path, "select mark from drift_events") == "real"


def test_the_users_own_prefect_database_is_left_alone(served):
    assert (served.home.path / "prefect/prefect.db").exists()
    assert list(served.theirs.rglob("*.db*")) == []


def test_a_poll_alerts_of_a_surge_once_and_a_bad_file_is_not_green(served, ghvae):
    inbox = served.home.path / "inbox"
    collector = Collector(inbox)
    collector.drop_history_and_surge()
    (inbox / "timeless.csv").write_text("text\nno time\n")
    state = run_flow(served.api, "ingest")
    assert (state["type"], state["name"]) == ("FAILED", "Partial")
    assert "timeless.csv" in state["message"] and "--time-column" not in state["message"]
    assert_one_alert(served.hook)
    shown = ghvae("status", "--home", served.home.path, status=1).stdout
    assert "timeless.csv" in shown and re.search(f"Open events.*{SURGING}.*Today", shown, re.S)

    (inbox / "timeless.csv").unlink()
    collector.drop_late_days()
    assert run_flow(served.api, "ingest")["type"] == "COMPLETED"
    assert_one_alert(served.hook)


def test_both_uis_answer_and_a_signal_ends_every_process(served):
    addresses = re.findall(r"http\S+", "".join(served.printed[:2]))
    assert addresses == [f"http://127.0.0.1:{port}" for port in served.ports]
    for address in addresses:
        assert "<html" in httpx.get(address, follow_redirects=True, timeout=300).text
    assert "/#/experiments/1/runs?workflowType=machine" in served.printed[2]

    family = psutil.Process(served.process.pid).children(recursive=True)
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(45) == 0
    wait_for(lambda: not alive(family), seconds=10)
    assert not (served.home.path / "serve.url").exists()
