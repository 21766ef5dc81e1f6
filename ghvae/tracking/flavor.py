"""A model in MLflow's format: code and safetensors, with nothing pickled."""

import io
import os
import warnings
import zipfile
from datetime import date, timedelta
from functools import cache
from importlib import metadata
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from ghvae.tracking.pyfunc_model import CODE, OUTPUTS, WEIGHTS

# Times, ids and labels come in many types, which the readers know and a signature cannot list.
_OPTIONAL = ("id", "topic", "text", "score", "label")
SIGNATURE = ModelSignature(
    Schema(
        [
            ColSpec(AnyType(), "created_at"),
            *(ColSpec(AnyType(), name, required=False) for name in _OPTIONAL),
        ]
    ),
    Schema([ColSpec(kind, name, required=False) for name, kind in OUTPUTS.items()]),
)


def save_model(folder: Path, weights: bytes, run_id: str, model_id: str) -> Path:
    file = folder / f"{WEIGHTS}.safetensors"
    file.write_bytes(weights)
    (code := folder / f"{CODE}.zip").write_bytes(_package())
    with warnings.catch_warnings(action="ignore"):  # advice on type hints and optional columns
        mlflow.pyfunc.save_model(
            folder / "model",
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={WEIGHTS: str(file), CODE: str(code)},
            mlflow_model=Model(run_id=run_id, model_id=model_id),
            signature=SIGNATURE,
            input_example=_example(),
            # Ours is not among them: an index may give the name `ghvae` to anyone's package.
            pip_requirements=[r for r in metadata.requires("ghvae") or [] if "extra ==" not in r],
        )
    return folder / "model"


@cache
def _package() -> bytes:
    """This package as one file. As `code_paths`, each version would upload it in hundreds."""
    root, content = Path(__file__).parents[1], io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for folder, folders, files in os.walk(root, followlinks=True):
            folders[:] = [name for name in folders if name != "__pycache__"]
            for path in (Path(folder, name) for name in files):
                archive.write(path, path.relative_to(root.parent))
    return content.getvalue()


def _example() -> pd.DataFrame:
    """Ten simulated days, which is enough for the last three to be scored."""
    posts = range(60)
    return pd.DataFrame(
        {
            "created_at": [f"{date(2024, 1, 1) + timedelta(at // 6)}T12:00:00Z" for at in posts],
            "topic": "simulated",
            "score": [(at * 7 % 11 - 5) / 10 for at in posts],
        }
    )
