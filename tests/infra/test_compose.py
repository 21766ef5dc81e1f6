"""Runs the compose file's own commands as processes, against a real PostgreSQL."""

import configparser
import re
import shlex
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
import yaml
from click.testing import CliRunner

from ghvae.cli.serve import serve
from ghvae.server import container
from ghvae.server.child import GRACE_SECONDS
from ghvae.store.home import Home
from ghvae.tracking.database import upgrade_postgresql
from tests.pipeline import configure, saved, simulated
from tests.services import postgresql
from tests.serving import SCHEDULE, clean_environment, free_ports, run_flow, wait_for
from tests.tracking.older import database_of_older_mlflow, revision

INFRA = Path(__file__).parents[2] / "infra"
SERVICES = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"]
PASSWORD, SECRET = "p@ss/word#1", "0f" * 24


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
        text = re.sub(r"\$\{HOME_SECRET.*?\}", SECRET, text)
        return text.replace("/data", str(self.folder)).replace("${POSTGRES_PASSWORD}", PASSWORD)

    def variables(self, name):
        own = SERVICES[name]["environment"]
        return clean_environment() | {key: self.local(value) for key, value in own.items()}

    @contextmanager
    def running(self, name):
        command = map(self.local, SERVICES[name]["command"])
        with subprocess.Popen(command, env=self.variables(name), cwd=self.folder) as it:
            try:
                yield it
            finally:
                it.terminate()

    def is_healthy(self, name):
        check = map(self.local, SERVICES[name]["healthcheck"]["test"][1:])
        return subprocess.run(check, env=self.variables(name), capture_output=True).returncode == 0


@pytest.mark.slow
def test_the_postgres_set_up_registers_a_model_behind_the_secret(postgres, tmp_path):
    host, home = Host(tmp_path, postgres), Home(tmp_path / "home")
    configure(home.path, SCHEDULE)
    posts = saved(simulated(10), tmp_path / "posts.csv")
    prefect, mlflow = (host.local(f"ghvae:{SECRET}@{at}") for at in ("prefect:4200", "mlflow:5000"))
    champion = "api/2.0/mlflow/registered-models/alias?name=ghvae&alias=champion"

    with ExitStack() as stack:
        servers = [stack.enter_context(host.running(name)) for name in ("prefect", "mlflow")]
        for name, server in zip(("prefect", "mlflow"), servers, strict=True):
            wait_for(lambda: server.poll() or host.is_healthy(name), 300, every=3)  # noqa: B023
        serving = stack.enter_context(host.running("ghvae"))
        wait_for(lambda: serving.poll() or (home.path / "serve.url").exists(), seconds=180)
        state = run_flow(f"http://{prefect}/api", "daily", paths=[str(posts)])
        version = httpx.get(f"http://{mlflow}/{champion}", timeout=60).json()["model_version"]
        for address in ("http://prefect:4200/api/health", f"http://mlflow:5000/{champion}"):
            assert httpx.get(host.local(address)).status_code == 401
    assert (state["type"], version["status"]) == ("COMPLETED", "READY")
    assert any((tmp_path / "artifacts").rglob("*.safetensors"))
    assert not [*tmp_path.rglob("mlflow.db"), *tmp_path.rglob("prefect.db")]
    with home.reading() as db:
        assert db.count("drift_scores") == 10
    assert serving.returncode == 0


def test_mlflows_database_in_postgres_is_upgraded_after_a_copy(postgres):
    uri = f"postgresql+psycopg2://ghvae:{quote(PASSWORD, safe='')}@127.0.0.1:{postgres}/mlflow"
    older = database_of_older_mlflow(uri)
    upgrade_postgresql(uri)
    assert revision(f"{uri}_before_upgrade") == older != revision(uri)


@pytest.mark.parametrize("name", ["prefect", "mlflow"])
def test_a_start_without_the_secret_is_refused(name):
    assert SERVICES[name]["environment"]["HOME_SECRET"].startswith("${HOME_SECRET:?")
    result = CliRunner().invoke(container._main, SERVICES[name]["command"][3:])
    assert result.exit_code == 1 and "Set HOME_SECRET" in result.stderr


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
