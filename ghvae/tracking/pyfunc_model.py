"""The registered model: posts in, drift scores out. MLflow keeps a copy of this file with it.

Old copies run against later releases, so it uses only the public `ghvae.detect`.
"""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

import ghvae

WEIGHTS = "weights"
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

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return ghvae.detect(model_input, self.weights).select(*OUTPUTS).to_pandas()


set_model(DriftModel())
