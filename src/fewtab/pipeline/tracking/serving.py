"""A model folder as an MLflow model. Each request is one record, with its table inline.

MLflow stores this file with each version and runs it on loading, so nothing is unpickled.
"""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature, set_model
from mlflow.pyfunc import PythonModel, PythonModelContext
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from fewtab.api.model import DECLINING_VERBS, Model
from fewtab.errors import FewtabError
from fewtab.problems import TASKS

SIGNATURE = ModelSignature(
    inputs=Schema(
        [
            ColSpec("string", "task"),
            ColSpec(AnyType(), "table"),  # {"header", "rows"} with optional "title", "section" and "merges"
            ColSpec("string", "text", required=False),
            ColSpec("string", "query_id", required=False),
        ]
    ),
    outputs=Schema(
        [
            ColSpec(AnyType(), "prediction", required=False),
            ColSpec("double", "confidence"),
            ColSpec(AnyType(), "cell", required=False),
            ColSpec("string", "header", required=False),
            ColSpec("double", "score", required=False),
            ColSpec(AnyType(), "cells", required=False),
            ColSpec(AnyType(), "values", required=False),
            ColSpec("string", "unit", required=False),
            ColSpec(AnyType(), "evidence", required=False),
            ColSpec("long", "evidence_count", required=False),
            ColSpec("string", "program", required=False),
            ColSpec("string", "explanation", required=False),
            ColSpec("string", "reason", required=False),
            ColSpec("string", "warning", required=False),
        ]
    ),
)

TEAS = {
    "title": "茶叶价目",
    "header": ["品名", "产地", "价格"],
    "rows": [["龙井", "杭州", "120"], ["毛峰", "黄山", "90"]],
}
INPUT_EXAMPLES = {
    "FewTPT": [{"task": "qa", "table": TEAS, "text": "毛峰的产地是哪里？"}],
    "MuCeF": [
        {
            "task": "fill",
            "table": TEAS | {"rows": [["龙井", "杭州", "120"], ["毛峰", None, "90"]]},
            "text": "毛峰产自黄山。",
        }
    ],
}


def answer(model: Model, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Requests may mix tasks. Answers come back in the order asked."""
    by_task: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for i, request in enumerate(requests):
        task, table = request["task"], request["table"]
        if task not in (*DECLINING_VERBS, *TASKS):
            raise FewtabError(f"request {i}: task must be one of ask, verify, {', '.join(TASKS)}, not {task!r}")
        if not isinstance(table, dict):
            raise FewtabError(f'request {i}: table must be inline, as {{"header": [...], "rows": [[...]]}}')
        table = json.loads(json.dumps(table, default=np.ndarray.tolist))  # a DataFrame may hold its lists as arrays
        texts = {key: request[key] for key in ("text", "query_id") if isinstance(request.get(key), str)}
        by_task[task][i] = {"table": table, **texts}
    answers: dict[int, dict[str, Any]] = {}
    for task, records in by_task.items():
        answers.update(zip(records, model.predict_records(task, list(records.values())), strict=True))
    return [answers[i] for i in range(len(requests))]


class ServedModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.model = Model(context.artifacts["model"])

    def predict(self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None) -> Any:
        try:
            return answer(self.model, model_input.to_dict("records"))
        except FewtabError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None


set_model(ServedModel())
