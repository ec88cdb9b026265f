"""Scores each learner on each of FewTUD's sets, at each N and draw."""

from itertools import groupby

from prefect import flow

from fewtab import paths
from fewtab.fewtud.grid import unfinished
from fewtab.pipeline.params import Params
from tasks.fewtud import learner_factories, plan_runs, record_results, run_batch


@flow(log_prints=True)
def grid(params: Params) -> None:
    benchmark, finished = paths.FEWTUD.resolve(), paths.home() / paths.STATE / "grid"
    models = learner_factories(params.grid, paths.PRETRAINED.resolve(), params.adapt)
    runs = plan_runs(benchmark, models, params.grid)
    waiting = unfinished(runs, finished)
    print(f"grid: {len(runs):,} runs, of which {len(runs) - len(waiting):,} are finished")
    if params.cluster.address:
        batches = groupby(waiting, lambda run: (run.model, run.set, run.n))
        for future in [run_batch.submit(models[key[0]], list(batch), benchmark, finished) for key, batch in batches]:
            future.result()
    else:
        # One Learner takes all the cores and all the draws of a set, so that it computes its frozen layers once.
        for (model, _), batch in groupby(waiting, lambda run: (run.model, run.set)):
            run_batch(models[model], list(batch), benchmark, finished)
    record_results(runs, finished, paths.GRID, {"grid": params.grid, "adapt": params.adapt})
