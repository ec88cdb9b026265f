"""A model folder as an MLflow model. MLflow stores and runs this file itself, so nothing is unpickled."""

from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from fewtab.api import Model
from fewtab.errors import FewtabError
from fewtab.pipeline.tracking.serving import answer


class Served(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.model = Model(context.artifacts["model"])

    def predict(self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None) -> Any:
        try:
            return answer(self.model, model_input.to_dict("records"))
        except FewtabError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None


set_model(Served())
