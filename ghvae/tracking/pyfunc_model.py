"""The registered model: posts in, drift scores out. MLflow keeps a copy of this file with it.

It runs on the installed ghvae, which may be a later release, so it uses only the public
`ghvae.detect`. Where none is installed, it runs on the copy that is stored with the model.
"""

import atexit
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

WEIGHTS, CODE = "weights", "code"
OUTPUTS = {
    "topic": "string",
    "day": "datetime",
    "n_posts": "long",
    "mean_sentiment": "double",
    "expected_sentiment": "double",
    "expected_low": "double",
    "expected_high": "double",
    "volume_ratio": "double",
    "drift_score": "double",
    "p_value": "double",
    "status": "string",
    "direction": "string",
}


class DriftModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self.weights = Path(context.artifacts[WEIGHTS]).read_bytes()
        if not find_spec("ghvae"):
            folder = tempfile.mkdtemp()
            atexit.register(shutil.rmtree, folder)
            shutil.unpack_archive(context.artifacts[CODE], folder)
            sys.path.append(folder)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        import ghvae

        return ghvae.detect(model_input, self.weights).select(*OUTPUTS).to_pandas()


set_model(DriftModel())
