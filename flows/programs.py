"""Trains FewTPT's program ranker on questions that are generated from TPC-1M and from invented business tables."""

from prefect import flow

from fewtab import paths
from fewtab.artifacts import write_json
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.params import Params
from fewtab.pipeline.tracking.curves import training_run
from tasks.programs import train_ranker


@flow(log_prints=True)
def programs(params: Params) -> None:
    settings = params.programs
    if not settings.steps:
        paths.PROGRAMS.mkdir(parents=True, exist_ok=True)
        write_json(paths.PROGRAMS_REPORT / "metrics.json", {"steps": 0})
        print("programs.steps is 0, so this FewTPT will find cells and compute nothing")
        return
    checkpoints = checkpoint_folder(train_ranker.fn, [paths.TPC, settings.encoder], settings)
    with training_run("programs", settings, checkpoints) as curves:
        ranker = train_ranker(paths.TPC, settings, checkpoints / "state", curves)
        ranker.save(paths.PROGRAMS)
        curves.report(ranker.dev_scores, paths.PROGRAMS_REPORT)
