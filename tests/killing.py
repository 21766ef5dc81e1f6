"""Run the pipeline again and again, each time killed at the first commit point not yet met.

A process of its own, which forks before any library has started a thread.
"""

import importlib
import os
import signal
import sys
import traceback
from pathlib import Path

from mlflow import MlflowClient

from ghvae.server.orchestrate import FOR_SCORING, FOR_TRAINING
from tests.pipeline import query, run_steps

# Imported once, in place of once in each fork.
PRELOADED = (
    *(*FOR_SCORING, *FOR_TRAINING, "ghvae.evidence.explain", "torch.optim.adam", "plotly.offline"),
    *("mlflow.store.tracking.sqlalchemy_store", "mlflow.store.model_registry.sqlalchemy_store"),
)


def mortal(owner, name, met):
    """Make a call that commits something die before it, and one to MLflow also after it.

    A kill after a file has been put in place leaves no more than one before the next file.
    """
    original = getattr(owner, name)

    def die_once(moment, arguments):
        stack = [frame.name for frame in traceback.extract_stack() if "/ghvae/" in frame.filename]
        if "adopt" in stack or "_log_model" in stack:
            return  # these files count only once the manifest, or the registry, lists them
        target = Path(arguments[1]).suffix if owner is os else ""
        point = f"{moment} {name}{target} in {' '.join(stack)}\n"
        if point not in met.read_text():
            with met.open("a") as file:
                file.write(point)
            os.kill(os.getpid(), signal.SIGKILL)

    def call(*arguments, **options):
        die_once("before", arguments)
        result = original(*arguments, **options)
        if owner is not os:
            die_once("after", arguments)
        return result

    setattr(owner, name, call)


def attempt(home, met):
    if (home / "warehouse.duckdb").exists():
        query(home, "select count(text) from posts join drift_scores using (topic, day)")
    mortal(os, "replace", met)
    for name in ("create_model_version", "set_registered_model_alias"):
        mortal(MlflowClient, name, met)
    run_steps(home, train=True, report=True)


if __name__ == "__main__":
    home, met = map(Path, sys.argv[1:])
    met.touch()
    for module in PRELOADED:
        importlib.import_module(module)
    while True:
        if not (child := os.fork()):
            attempt(home, met)
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            sys.exit(status)
