import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager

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
    alive,
    ask,
    clean_environment,
    free_ports,
    scored_on_schedule,
    wait_for,
    watch_new_folder,
)

pytestmark = pytest.mark.skipif(os.name != "posix", reason="serve needs process groups")

NEVER = "0 0 29 2 *"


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


@contextmanager
def serving(home, ports):
    with subprocess.Popen(
        command(home, ports), env=clean_environment(), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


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


@pytest.mark.slow
def test_a_dropped_file_is_scored_on_schedule_and_alerts_once(tmp_path):
    home, ports = Home(tmp_path / "my home"), free_ports(2)
    home.path.mkdir()
    api = f"http://127.0.0.1:{ports[0]}/api"

    with Webhook() as hook:
        (home.path / "ghvae.toml").write_text(
            f'[schedule]\nscore = "* * * * *"\ningest = "{NEVER}"\nretrain = "{NEVER}"\n'
            f'[alerts]\nurls = ["{hook.apprise_url}"]'
        )
        with serving(home.path, ports) as process:
            addresses = re.findall(
                r"http\S+", process.stdout.readline() + process.stdout.readline()
            )
            assert addresses == [f"http://127.0.0.1:{port}" for port in ports]
            for address in addresses:
                assert "<html" in httpx.get(address, follow_redirects=True, timeout=60).text
            assert "/#/experiments/1/runs?workflowType=machine" in process.stdout.readline()
            assert len(ask(f"{api}/deployments/filter")) == 3

            watch_new_folder(home.path)
            wait_for(lambda: scored_on_schedule(home, api), seconds=600, every=2)
            assert value(home.path, "select count(*) from drift_scores") == DAYS
            (alert,) = hook.messages
            assert alert["title"] == "Sentiment drift in phones"
            assert "battery" in alert["message"]
            assert "@everyone" not in alert["message"]

            family = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGTERM)
            assert process.wait(45) == 0
            wait_for(lambda: not alive(family), seconds=10)
            assert not (home.path / "serve.url").exists()
