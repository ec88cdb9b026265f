"""Tasks that generate questions, and train and calibrate the program ranker on them."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from fewtab.corpus.store import read_corpus
from fewtab.fewtpt.ranking import training
from fewtab.fewtpt.ranking.ranker import ProgramRanker
from fewtab.fewtpt.ranking.settings import RankerSettings
from fewtab.nn.loop import Log


# The examples stay inside one task: Prefect would walk through every one that is passed between two.
@task(cache_policy=NO_CACHE)
def train_ranker(corpus: Path, settings: RankerSettings, checkpoints: Path, log: Log) -> ProgramRanker:
    ranker = training.untrained_ranker(settings)
    train, dev = training.generate_examples((record.table for record in read_corpus(corpus)), settings)
    training.train_ranker(ranker, training.encode_examples(ranker, train), checkpoints, log)
    training.calibrate_ranker(ranker, dev)
    return ranker
