"""FewTUD on disk: each set's examples, and the order in which each stored draw takes its training examples.

manifest.json  <set>/{set.json, tables.parquet, examples.parquet, draws.parquet}
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

import pyarrow as pa

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.datasets.dataset import LabelledSet, Split
from fewtab.datasets.set_files import read_facts, read_rows, read_set, write_parquet, write_set
from fewtab.errors import FewtabError
from fewtab.fewtud.sampling import spread_cases, support_set
from fewtab.fewtud.settings import DRAWS
from fewtab.problems import TASKS
from fewtab.problems.example import Example, TaskName

FORMAT, VERSION = "benchmark", 1


@dataclass(frozen=True)
class BenchmarkSet:
    """Its examples are read at first use."""

    folder: Path
    name: str
    task: TaskName
    source: str
    labels: tuple[str, ...]
    own: bool

    @property
    def headline(self) -> bool:
        return self.name == self.task

    @property
    def train(self) -> Sequence[Example]:
        return self.split("train")

    @property
    def dev(self) -> Sequence[Example]:
        return self.split("dev")

    @property
    def query(self) -> Sequence[Example]:
        return self.split("query")

    def split(self, split: Split) -> Sequence[Example]:
        return self._examples.split(split)

    def draw(self, n: int, index: int) -> list[Example]:
        """The N-shot support set of one stored draw."""
        if not 0 <= index < len(self._orders):
            raise FewtabError(f"{self.name}: the draws are numbered 0 to {len(self._orders) - 1}, not {index}")
        train = self.train
        return support_set(TASKS[self.task], [train[at] for at in self._orders[index]], n)

    @cached_property
    def _examples(self) -> LabelledSet:
        return read_set(self.folder)

    @cached_property
    def _orders(self) -> list[list[int]]:
        return [row["order"] for row in read_rows(self.folder / "draws.parquet")]


class Benchmark:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        names = read_manifest(folder, FORMAT, VERSION)["sets"]
        self.sets = {name: BenchmarkSet(folder / name, **read_facts(folder / name)) for name in names}

    def __getitem__(self, name: str) -> BenchmarkSet:
        if name not in self.sets:
            raise FewtabError(f"{self.folder}: there is no set {name!r}, only {', '.join(self.sets)}")
        return self.sets[name]


def write_benchmark(folder: Path, sets: Sequence[LabelledSet], seed: int = 0) -> None:
    with atomic(folder) as partial:
        partial.mkdir()
        for labelled in sets:
            write_set(partial / labelled.name, labelled)
            rngs = (Random(f"{labelled.name} draw {index} of seed {seed}") for index in range(DRAWS))
            draws = (spread_cases(TASKS[labelled.task], labelled.train, rng) for rng in rngs)
            orders = [[at for case in cases for at in case] for cases in draws]
            write_parquet(partial / labelled.name / "draws.parquet", pa.table({"order": orders}))
        write_manifest(partial, FORMAT, VERSION, sets=[labelled.name for labelled in sets])
