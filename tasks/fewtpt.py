"""Tasks that pre-train FewTPT, fit and calibrate its heads, and register it."""

import shutil
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from fewtab.artifacts import atomic
from fewtab.fewtpt import pretrain, storage
from fewtab.fewtpt.ranking.ranker import SUBFOLDER
from fewtab.fewtud import fitting
from fewtab.pipeline.tracking.registry import register_version

# Without NO_CACHE, Prefect may pickle a model to hash it.
pretrain_model = task(cache_policy=NO_CACHE)(pretrain.pretrain)
fit_heads = task(cache_policy=NO_CACHE)(fitting.fit_heads)
calibrate_heads = task(cache_policy=NO_CACHE)(fitting.calibrate_heads)
save_model = task(cache_policy=NO_CACHE)(storage.save_model)


@task
def add_ranker(ranker: Path, model: Path) -> None:
    """Copies the program ranker into the model's folder, if the `programs` stage trained one."""
    if (ranker / "manifest.json").is_file():
        with atomic(model / SUBFOLDER) as partial:
            shutil.copytree(ranker, partial, copy_function=shutil.copyfile)


@task(log_prints=True)
def register_fewtpt(model: Path, benchmark: Path, report: Path) -> None:
    register_version("register", model, benchmark, fitting.score_dev, report)
