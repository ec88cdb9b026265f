"""The flows that `prefect deployment run` starts. `overrides` maps keys of params.yaml to values."""

from importlib import import_module
from typing import Any

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from fewtab import paths
from fewtab.artifacts import read_json
from fewtab.pipeline.cluster import task_runner
from fewtab.pipeline.deployment import reproduce
from fewtab.pipeline.inputs import anchored
from fewtab.pipeline.params import load_params

Overrides = dict[str, Any] | None


def run_name() -> str:
    changes = (f"{key}={value}" for key, value in (flow_run.parameters.get("overrides") or {}).items())
    return " ".join([flow_run.flow_name, *changes])[:200]


@flow(flow_run_name=run_name)
def pretrain_fewtpt(overrides: Overrides = None) -> None:
    """From raw pages to a version of FewTPT in the registry, reusing every stage that the overrides leave alone."""
    log = get_run_logger().info
    results = reproduce("register", overrides or {}, flow_run.id, log)
    log(f"Registered: {read_json(results / paths.REGISTER_REPORT / 'version.json')}")


@flow(flow_run_name=run_name)
def train_mucef(overrides: Overrides = None) -> None:
    """From raw pages and the English datasets to a version of MuCeF in the registry."""
    log = get_run_logger().info
    results = reproduce("register_mucef", overrides or {}, flow_run.id, log)
    log(f"Registered: {read_json(results / paths.REGISTER_MUCEF_REPORT / 'version.json')}")


@flow(flow_run_name=run_name)
def few_shot_grid(overrides: Overrides = None) -> None:
    """The few-shot grid and its report. A run that was stopped carries on where it was."""
    log = get_run_logger().info
    results = reproduce("report", overrides or {}, flow_run.id, log)
    log(f"The report is in {results / paths.GRID_REPORT}")


# The flows below are not DVC stages, and run in the user's workspace.


@flow(flow_run_name=run_name)
def compare_learners(overrides: Overrides = None) -> None:
    """Pre-train, tune and score FewTPT and the paper's baselines on equal terms."""
    run_here("compare_learners", "compare_learners", overrides)


@flow(flow_run_name=run_name)
def ablate_fewtpt(overrides: Overrides = None) -> None:
    """Add the paper's parts to BERT one by one, and then ours."""
    run_here("ablate_fewtpt", "ablate_fewtpt", overrides)


@flow(flow_run_name=run_name)
def compare_fillers(overrides: Overrides = None) -> None:
    """Train the baselines, the thesis's model and the ablation, and score them beside the workspace's MuCeF."""
    run_here("compare_fillers", "compare_fillers", overrides)


@flow(flow_run_name=run_name)
def train_question_writer(overrides: Overrides = None) -> None:
    """Fine-tune the model that writes questions about your tables."""
    run_here("authoring", "train_question_writer", overrides)


@flow(flow_run_name=run_name)
def draft_review(overrides: Overrides = None) -> None:
    """Write candidate examples from the corpus to a review sheet."""
    run_here("authoring", "draft_review", overrides)


@flow(flow_run_name=run_name)
def collect_review(overrides: Overrides = None) -> None:
    """Turn the reviewed sheets into examples files."""
    run_here("authoring", "collect_review", overrides)


def run_here(module: str, name: str, overrides: Overrides) -> None:
    params = anchored(load_params(overrides=overrides))
    work = getattr(import_module(f"flows.{module}"), name)
    work.with_options(task_runner=task_runner(params.cluster), validate_parameters=False)(params)
