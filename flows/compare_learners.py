"""FewTPT beside the paper's baselines: its Table 3 and Figure 5. It is outside the default run."""

from prefect import flow

from fewtab.baselines.comparison.systems import compared
from fewtab.pipeline.params import Params
from fewtab.reports.learners import write_comparison
from flows.study import run_study
from tasks.comparisons import open_study, record_study


@flow
def compare_learners(params: Params) -> None:
    study = open_study(params)
    systems = compared(params.pretrain, study.settings)
    trials, results = run_study(study, systems, study.settings.sets, study.draws, "query", params)
    record_study("compare_learners", write_comparison, study, systems, trials, results)
