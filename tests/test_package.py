import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from tests.pipeline import value

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PACKAGES = {"ghvae": "ghvae", "flows": "ghvae/flows", "sql": "ghvae/sql"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The wheel, and the names in it of the files that it was built from."""
    copy = tmp_path_factory.mktemp("tree")
    for folder in PACKAGES:
        ignore = shutil.ignore_patterns("__pycache__", ".sqlfluff")
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    tree = {
        f"{target}/{path.relative_to(copy / folder)}"
        for folder, target in PACKAGES.items()
        for path in (copy / folder).rglob("*")
        if path.is_file()
    }
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(command, cwd=copy, check=True, capture_output=True)
    (wheel,) = copy.glob("dist/*.whl")
    return wheel, tree


def test_the_wheel_holds_every_file_of_the_tree_and_one_package(built):
    wheel, tree = built
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name} == tree


def test_the_wheels_demo_runs_by_itself_and_leaves_nothing_outside_its_home(built, tmp_path):
    site, user = tmp_path / "site", tmp_path / "user"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, "--target", site, built[0]], check=True, capture_output=True)
    user.mkdir()
    (user / ".env").write_text(f"PREFECT_API_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{user}/db")
    variables = os.environ | {
        "HOME": str(user),
        "PYTHONPATH": str(site),
        "GHVAE_MODEL__STEPS": "20",
    }

    def run(*command):
        return subprocess.run(command, cwd=user, env=variables, capture_output=True, text=True)

    assert str(site) in run(sys.executable, "-c", "import ghvae; print(ghvae.__file__)").stdout
    before = set(psutil.pids())
    done = run(site / "bin/ghvae", "demo")
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert "simulated" in done.stdout and "report.html" in done.stdout.splitlines()[-1]
    assert value(user / "ghvae-home", "select count(*) from drift_events") >= 3
    assert {path.name for path in user.iterdir()} <= {"ghvae-home", ".env", ".cache", ".config"}
    started = (p for p in psutil.process_iter(["cwd"]) if p.pid not in before)
    assert [p for p in started if p.info["cwd"] == str(user)] == []
