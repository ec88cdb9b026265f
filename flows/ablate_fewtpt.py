"""Runs the paper's cumulative ablation (Figure 6), then our additions, on dev data. It is not a DVC stage."""

from prefect import flow

from fewtab.baselines.comparison.systems import ABLATED_N, ABLATED_SETS, ablated
from fewtab.fewtud.settings import DRAWS
from fewtab.pipeline.params import Params
from fewtab.reports.learners import write_ablation
from flows.experiment import run_experiment
from tasks.comparisons import learner_experiment, record_experiment


@flow
def ablate_fewtpt(params: Params) -> None:
    experiment = learner_experiment(params)
    systems = ablated(params.pretrain, experiment.settings)
    draws = [(ABLATED_N, draw) for draw in range(DRAWS if experiment.settings.full else experiment.settings.draws)]
    trials, results = run_experiment(experiment, systems, ABLATED_SETS, lambda name: draws, "dev", params)
    record_experiment("ablate_fewtpt", write_ablation, experiment, systems, trials, results)
