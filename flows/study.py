"""The order of work that the comparison and the ablation share."""

from collections.abc import Callable, Sequence
from typing import Literal

from fewtab.baselines.comparison.learners import LearnerExperiment
from fewtab.baselines.comparison.systems import System
from fewtab.fewtud.grid import Result
from fewtab.pipeline.params import Params
from fewtab.reports.learners import Trials
from tasks.comparisons import entries, pretrain_entrant, run_each, score_entrant, tune_entrant


def run_study(
    study: LearnerExperiment,
    systems: Sequence[System],
    sets: Sequence[str],
    draws: Callable[[str], list[tuple[int, int]]],
    split: Literal["query", "dev"],
    params: Params,
) -> tuple[Trials, list[Result]]:
    """Pre-train, tune, then score. `draws` gives a set's (N, draw)."""
    pairs = entries(study, systems, sets)
    tuned = list(dict.fromkeys((system.tuned_as or system, name) for system, name in pairs))
    run_each(pretrain_entrant, [(study, system) for system in systems], params)
    tried = run_each(tune_entrant, [(study, *pair) for pair in tuned], params)
    scored = run_each(score_entrant, [(study, system, name, draws(name), split) for system, name in pairs], params)
    trials = {(system.name, name): own for (system, name), own in zip(tuned, tried, strict=True)}
    return trials, [result for own in scored for result in own]
