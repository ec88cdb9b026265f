"""The steps that `compare_learners` and `ablate_fewtpt` share."""

from collections.abc import Callable, Sequence
from typing import Literal

from fewtab.baselines.comparison.learners import LearnerExperiment
from fewtab.baselines.comparison.systems import System
from fewtab.fewtud.grid import Result
from fewtab.pipeline.params import Params
from fewtab.reports.learners import Trials
from tasks.comparisons import pretrain_system, run_each, score_system, systems_on_sets, tune_system


def run_experiment(
    experiment: LearnerExperiment,
    systems: Sequence[System],
    sets: Sequence[str],
    draws: Callable[[str], list[tuple[int, int]]],
    split: Literal["query", "dev"],
    params: Params,
) -> tuple[Trials, list[Result]]:
    """Pre-trains, tunes, then scores each system. `draws` lists the (N, draw) pairs to run on a set."""
    pairs = systems_on_sets(experiment, systems, sets)
    tuned = list(dict.fromkeys((system.tuned_as or system, name) for system, name in pairs))
    run_each(pretrain_system, [(experiment, system) for system in systems], params)
    tried = run_each(tune_system, [(experiment, *pair) for pair in tuned], params)
    scored = run_each(score_system, [(experiment, system, name, draws(name), split) for system, name in pairs], params)
    trials = {(system.name, name): tuning for (system, name), tuning in zip(tuned, tried, strict=True)}
    return trials, [result for results in scored for result in results]
