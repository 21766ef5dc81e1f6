"""Runs the compose file's own commands as processes, against a real PostgreSQL."""

import configparser
import re
import shlex
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from ghvae.cli.serve import serve
from ghvae.server.child import GRACE_SECONDS
from ghvae.store.home import Home
from tests.services import postgresql
from tests.serving import DAYS, SCHEDULE, clean_environment, free_ports, score_on_schedule, wait_for

INFRA = Path(__file__).parents[2] / "infra"
SERVICES = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"]
PASSWORD = "p@ss/word#1"


@pytest.fixture
def postgres():
    """The port of a server set up as the image does: one user, a password, the init script."""
    owner = SERVICES["postgres"]["environment"]["POSTGRES_USER"]
    script = (INFRA / "databases.sql").read_text() + f"alter user {owner} password '{PASSWORD}';"
    with postgresql(owner) as server:
        server.run("psql", "-h", "127.0.0.1", "-U", owner, "-d", "postgres", input=script.encode())
        yield server.port


class Host:
    """Moves the services' names and ports to loopback, and /data to a folder."""

    def __init__(self, folder, postgres):
        self.folder = folder
        self.ports = dict(zip(("5432", "4200", "5000"), (postgres, *free_ports(2)), strict=True))

    def local(self, text):
        text = re.sub(r"\b(postgres|prefect|mlflow)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(r"\b(5432|4200|5000)\b", lambda port: str(self.ports[port[0]]), text)
        return text.replace("/data", str(self.folder)).replace("${POSTGRES_PASSWORD}", PASSWORD)

    @contextmanager
    def running(self, name):
        service = SERVICES[name]
        variables = {key: self.local(value) for key, value in service["environment"].items()}
        command = map(self.local, service["command"])
        with subprocess.Popen(command, env=clean_environment() | variables, cwd=self.folder) as it:
            try:
                yield it
            finally:
                it.terminate()

    def is_healthy(self, name):
        check = map(self.local, SERVICES[name]["healthcheck"]["test"][1:])
        return subprocess.run(check, env=clean_environment(), capture_output=True).returncode == 0


@pytest.mark.slow
def test_the_postgres_set_up_runs_a_scheduled_flow_and_registers_a_model(postgres, tmp_path):
    host, home = Host(tmp_path, postgres), Home(tmp_path / "home")
    home.path.mkdir()
    (home.path / "ghvae.toml").write_text(SCHEDULE)
    api = host.local("http://prefect:4200/api")

    with ExitStack() as stack:
        servers = [stack.enter_context(host.running(name)) for name in ("prefect", "mlflow")]
        for name, server in zip(("prefect", "mlflow"), servers, strict=True):
            wait_for(lambda: server.poll() or host.is_healthy(name), 300, every=3)  # noqa: B023
        serving = stack.enter_context(host.running("ghvae"))
        wait_for((home.path / "serve.url").exists, seconds=180)
        score_on_schedule(home, api)
        champion = httpx.get(
            host.local("http://mlflow:5000/api/2.0/mlflow/registered-models/alias"),
            params={"name": "ghvae", "alias": "champion"},
            timeout=60,
        )
    assert champion.json()["model_version"]["status"] == "READY"
    assert any((tmp_path / "artifacts").rglob("*.safetensors"))
    assert not [*tmp_path.rglob("mlflow.db"), *tmp_path.rglob("prefect.db")]
    with home.reading() as db:
        assert db.count("drift_scores") == DAYS
    assert serving.returncode == 0


def test_ports_are_published_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_the_unit_starts_serve_and_gives_it_time_to_stop():
    unit = configparser.ConfigParser()
    unit.read(INFRA / "ghvae.service")
    _, name, *flags = shlex.split(unit["Service"]["ExecStart"])
    home = serve.make_context(name, flags).params["home"]
    assert name == serve.name
    assert home == Path("/var/lib", unit["Service"]["StateDirectory"]).resolve()
    assert unit["Service"].getint("TimeoutStopSec") > 3 * GRACE_SECONDS
