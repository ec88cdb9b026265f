"""Scores and calibrates an adapted model on held-out examples."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import mean

from fewtab.fewtpt.inference import InferenceModel
from fewtab.nn.calibration import fit_scaling
from fewtab.problems import TASKS
from fewtab.problems.example import Example, Prediction, TaskName
from fewtab.problems.scoring import EvalSet

type ByTask = Mapping[TaskName, Sequence[Example]]


def _predict(inference: InferenceModel, dev: ByTask) -> dict[TaskName, list[Prediction]]:
    tasks = [task for task, examples in dev.items() if examples and inference.supports(task)]
    return {task: EvalSet(task, dev[task]).predict(partial(inference.predict, task)) for task in tasks}


def _scores(dev: ByTask, predictions: Mapping[TaskName, Sequence[Prediction]]) -> dict[str, float]:
    metrics = {task: TASKS[task].score(dev[task], answers) for task, answers in predictions.items()}
    scores = {f"dev_{task}_{name}": value for task in metrics for name, value in metrics[task].items()}
    return scores | {"dev_score": mean([metrics[task][TASKS[task].headline_metric] for task in metrics] or [0.0])}


def score(inference: InferenceModel, dev: ByTask) -> dict[str, float]:
    """`dev_<task>_<metric>` for each task that the model supports, and `dev_score`, the mean headline metric."""
    return _scores(dev, _predict(inference, dev))


def calibrate(inference: InferenceModel, dev: ByTask) -> dict[str, float]:
    """Fits the confidence scaling and the thresholds of each task in `dev`. Returns what `score` would."""
    inference.calibration = {task: scaling for task, scaling in inference.calibration.items() if not dev.get(task)}
    predictions = _predict(inference, dev)
    for task, answers in predictions.items():
        correct = list(map(TASKS[task].correct, dev[task], answers))
        inference.calibration[task] = fit_scaling([answer.confidence for answer in answers], correct)
        inference.model.head(task).calibrate(inference, dev[task])
    return _scores(dev, predictions)
