"""Compares FewTPT with the paper's baselines, for its Table 3 and Figure 5. It is not a DVC stage."""

from prefect import flow

from fewtab.baselines.comparison.systems import compared
from fewtab.pipeline.params import Params
from fewtab.reports.learners import write_comparison
from flows.experiment import run_experiment
from tasks.comparisons import learner_experiment, record_experiment


@flow
def compare_learners(params: Params) -> None:
    experiment = learner_experiment(params)
    systems = compared(params.pretrain, experiment.settings)
    trials, results = run_experiment(experiment, systems, experiment.settings.sets, experiment.draws, "query", params)
    record_experiment("compare_learners", write_comparison, experiment, systems, trials, results)
