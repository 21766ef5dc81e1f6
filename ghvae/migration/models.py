"""The shipped model takes over from versions whose weights today's code does not read."""

import hashlib
import json
import logging
from pathlib import Path

from safetensors import safe_open

from ghvae.detection.mood import champions
from ghvae.model import weights
from ghvae.model.ghvae import FORMAT
from ghvae.run import Run
from ghvae.store.manifest import model_path
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)


def replace_unreadable(run: Run, db: Transaction) -> None:
    """They leave `models`, and stay in MLflow. The next retraining starts from the new one."""
    rows = champions.rows(db)
    old = [row for row in rows if _format(model_path(db.home, row["model_version"])) < FORMAT]
    if not old:
        return
    db.delete("models", "model_version in ?", [[row["model_version"] for row in old]])
    days = sorted(day for row in old for day in row["took_force_on"])
    version = rows[-1]["model_version"] + 1
    content = weights.to_bytes(weights.pretrained(run.settings.model))
    run.home.save_model(version, content)
    row = {
        "model_version": version,
        "in_force_from": min(days, default=None),
        "took_force_on": days,
        "verdict": "pretrained",
        "reason": "The shipped model, in place of the models of an older ghvae.",
        "fingerprint": hashlib.sha256(content).hexdigest()[:16],
    }
    db.upsert("models", [row])
    log.info("Version %s, the shipped model, replaces the models of an older ghvae.", version)


def _format(path: Path) -> int:
    if not path.exists():  # format 1 did not check for it
        return 0
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()[weights.KEY])["format"]
