import base64
import os
import re
import socket
import subprocess

import httpx
import psutil
import pytest
from filelock import FileLock
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ghvae import environment
from ghvae.store.private import secret
from tests.pipeline import value
from tests.serving import BIN, DAYS, alive, ask, clean_environment, free_ports, run_flow, wait_for
from tests.surging import SURGING, Collector, assert_one_alert

pytestmark = pytest.mark.skipif(os.name != "posix", reason="serve needs process groups")


@pytest.fixture
def refusal(ghvae, tmp_path):
    def refused(ports):
        flags = ["--prefect-port", ports[0], "--mlflow-port", ports[1], "--port", ports[2]]
        return ghvae("serve", "--home", tmp_path, *flags, status=1).stderr

    return refused


def test_a_taken_port_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal([*free_ports(1), port, *free_ports(1)])
    assert f"Port {port} is already in use. Choose another with --mlflow-port." in message


def test_one_port_cannot_serve_both(refusal):
    assert "--mlflow-port" in refusal(free_ports(1) * 3)


def test_a_second_serve_on_a_home_is_refused_and_leaves_the_first_alone(refusal, tmp_path):
    (tmp_path / "serve.url").write_text("the first one's")
    with FileLock(tmp_path / "serve.lock"):
        assert "already running" in refusal(free_ports(3))
    assert (tmp_path / "serve.url").exists()


def test_a_home_of_a_newer_format_is_refused_untouched(refusal, tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 999}')
    assert "Upgrade ghvae" in refusal(free_ports(3))
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]


def test_a_mistyped_schedule_is_named(tmp_path):
    from click.testing import CliRunner

    from ghvae.server import runner

    (tmp_path / "ghvae.toml").write_text('[schedule]\nscore = "every day"')
    result = CliRunner().invoke(runner._main, ["--prepare", "--home", str(tmp_path)])
    assert result.exit_code == 1 and "`schedule.score` is 'every day'" in result.stderr


@pytest.mark.parametrize(
    ("url", "is_running", "gets_secret"),
    [
        ("http://127.0.0.1:4200/api", True, True),
        ("http://localhost:4200/api", True, True),
        ("http://127.0.0.1:4200/api", False, False),  # after a kill, anyone may have the port
        ("http://127.0.0.1:4201/api", True, False),
        ("http://prefect.example:4200/api", True, False),
    ],
)
def test_the_secret_goes_to_the_homes_own_servers_alone(tmp_path, url, is_running, gets_secret):
    (tmp_path / environment.PORTS_FILE).write_text("4200 5000")
    os.environ |= {"PREFECT_API_URL": url, "MLFLOW_TRACKING_URI": url}
    with FileLock(tmp_path / ("serve.lock" if is_running else "other.lock")):
        environment.sign_in(tmp_path)
    for name in ("PREFECT_API_AUTH_STRING", "MLFLOW_TRACKING_PASSWORD"):
        assert (secret(tmp_path) in os.environ.get(name, "")) == gets_secret


def test_a_dropped_file_is_scored_on_schedule_and_alerts_once(served):
    assert len(ask(f"{served.api}/deployments/filter")) == 3
    scores = "select count(*) from drift_scores where topic = 'phones'"
    assert value(served.home.path, scores) == DAYS
    (alert,) = [message for message in served.hook.messages if message.get("topic") == "phones"]
    assert (alert["alert"], alert["direction"]) == ("event", "down")
    assert "battery" in alert["message"]
    assert "@everyone" not in alert["message"]


def test_an_event_can_be_marked_by_the_command_and_on_the_live_page(served, ghvae):
    phones = "from drift_events where topic = 'phones'"
    event = value(served.home.path, f"select event_id {phones}")
    ghvae("mark", event, "expected", "--home", served.home.path)
    assert value(served.home.path, f"select mark {phones}") == "expected"

    url, auth = (served.home.path / "serve.report").read_text(), ("ghvae", secret(served.home.path))
    with httpx.Client(base_url=url, auth=auth, timeout=300) as client:
        assert f'href="http://127.0.0.1:{served.ports[0]}">Prefect' in client.get("/").text
        client.post("/do/mark", data={"event": event, "mark": "real"})
    wait_for(lambda: value(served.home.path, f"select mark {phones}") == "real", 300, 0.5)


def test_the_users_own_prefect_database_is_left_alone(served):
    assert (served.home.path / "prefect/prefect.db").exists()
    assert list(served.theirs.rglob("*.db*")) == []


def test_a_poll_alerts_of_a_surge_once_and_a_bad_file_is_one_message(served, ghvae):
    collector = Collector(served.inbox)
    collector.drop_history_and_surge()
    (served.inbox / "timeless.csv").write_text("text\nno time\n")
    state = run_flow(served.api, "ingest")
    assert (state["type"], state["name"]) == ("FAILED", "Partial")
    assert "timeless.csv" in state["message"] and "--time-column" not in state["message"]
    assert_one_alert(served.hook)
    shown = ghvae("status", "--home", served.home.path, status=1).stdout
    assert "timeless.csv" in shown and re.search(f"Open events.*{SURGING}.*Today", shown, re.S)

    # By hand, with no word of the server or the secret.
    (served.inbox / "timeless.csv").unlink()
    collector.drop_late_days()
    done = subprocess.run(
        [BIN / "ghvae", "run", "--home", served.home.path],
        env=clean_environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and f"127.0.0.1:{served.ports[0]}" in done.stdout, done.stderr
    assert_one_alert(served.hook)
    in_prefect = [entry["message"] for entry in ask(f"{served.api}/logs/filter")]
    assert any("timeless.csv" in message for message in in_prefect)
    assert "Traceback" not in "".join(in_prefect) + served.log.read_text()
    assert "WebSocket" not in served.log.read_text()  # the guard lets Prefect's own clients in


def test_the_printed_links_open_each_ui(served):
    for name, port in zip(("Prefect", "MLflow", "Report"), served.ports, strict=True):
        assert served.links[name].startswith(f"http://127.0.0.1:{port}/")
        assert "<html" in httpx.get(served.links[name], follow_redirects=True, timeout=300).text
    assert served.links["Review"].endswith("#/experiments/1/runs?workflowType=machine_learning")


def test_no_port_answers_a_stranger(served):
    auth = "ghvae", secret(served.home.path)
    with httpx.Client(timeout=300) as client:
        for url in (f"http://127.0.0.1:{port}/" for port in served.ports):
            assert client.get(url).status_code == 401
            for headers in ({"origin": "http://other.example"}, {"host": "other.example"}):
                assert client.get(url, auth=auth, headers=headers).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{served.ports[0]}/api/events/out", proxy=None).__enter__()
    family = alive([served.process, *served.process.children(recursive=True)])
    listening = {
        tuple(connection.laddr)
        for process in family
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", port) for port in served.ports}


def test_mlflow_shows_the_champion_and_has_no_assistant(served):
    url, auth = f"http://127.0.0.1:{served.ports[1]}", ("ghvae", secret(served.home.path))
    with httpx.Client(base_url=url, auth=auth, timeout=300) as client:
        champion = "/ajax-api/2.0/mlflow/registered-models/alias?name=ghvae&alias=champion"
        assert client.get(champion).json()["model_version"]["status"] == "READY"
        assistant = client.get("/ajax-api/3.0/mlflow/assistant/config")
    assert assistant.status_code == 404 and "assistant off" in assistant.text


def test_the_secret_is_in_no_log_command_line_or_other_file(served):
    password = secret(served.home.path)
    header = base64.b64encode(f"ghvae:{password}".encode()).decode()
    commands = [process.cmdline() for process in alive(served.process.children(recursive=True))]
    files = [path for path in served.home.path.rglob("*") if path.is_file()]
    for form, holders in ((password, ["secret"]), (header, [])):
        assert form not in f"{commands} {served.log.read_text()}"
        assert [path.name for path in files if form.encode() in path.read_bytes()] == holders
