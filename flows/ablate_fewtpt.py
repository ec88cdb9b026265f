"""The paper's cumulative ablation (Figure 6), then our additions, on dev data. It is outside the default run."""

from prefect import flow

from fewtab.baselines.comparison.systems import ABLATED_N, ABLATED_SETS, ablated
from fewtab.fewtud.settings import DRAWS
from fewtab.pipeline.params import Params
from fewtab.reports.learners import write_ablation
from flows.study import run_study
from tasks.comparisons import open_study, record_study


@flow
def ablate_fewtpt(params: Params) -> None:
    study = open_study(params)
    systems = ablated(params.pretrain, study.settings)
    draws = [(ABLATED_N, draw) for draw in range(DRAWS if study.settings.full else study.settings.draws)]
    trials, results = run_study(study, systems, ABLATED_SETS, lambda name: draws, "dev", params)
    record_study("ablate_fewtpt", write_ablation, study, systems, trials, results)
