"""FewTUD on disk: a manifest, and one folder a set (see `datasets.set_files`).

Each set's folder also has draws.parquet: for each of the ten draws, the order in which it takes training examples.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import pyarrow as pa

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.datasets.dataset import LabelledSet
from fewtab.datasets.set_files import read_rows, read_set, write_parquet, write_set
from fewtab.errors import FewtabError
from fewtab.fewtud.sampling import spread_cases, support_set
from fewtab.fewtud.settings import DRAWS
from fewtab.problems import TASKS
from fewtab.problems.example import Example

FORMAT, VERSION = "benchmark", 1


class Benchmark:
    """A stored benchmark. Each set is read at first use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names: list[str] = read_manifest(folder, FORMAT, VERSION)["sets"]
        self._sets: dict[str, LabelledSet] = {}

    def __getitem__(self, name: str) -> LabelledSet:
        if name not in self.names:
            raise FewtabError(f"{self.folder}: there is no set {name!r}, only {', '.join(self.names)}")
        if name not in self._sets:
            self._sets[name] = read_set(self.folder / name)
        return self._sets[name]

    @property
    def sets(self) -> dict[str, LabelledSet]:
        return {name: self[name] for name in self.names}

    def draw(self, name: str, n: int, index: int) -> list[Example]:
        """The N-shot support set of one of a set's stored draws."""
        labelled = self[name]
        if not 0 <= index < DRAWS:
            raise FewtabError(f"{name}: the draws are numbered 0 to {DRAWS - 1}, not {index}")
        (row,) = read_rows(self.folder / name / "draws.parquet", [index])
        return support_set(TASKS[labelled.task], [labelled.train[i] for i in row["order"]], n)


def write_benchmark(folder: Path, sets: Sequence[LabelledSet], seed: int = 0) -> None:
    with atomic(folder) as partial:
        for labelled in sets:
            write_set(partial / labelled.name, labelled)
            rngs = (Random(f"{labelled.name} draw {index} of seed {seed}") for index in range(DRAWS))
            draws = (spread_cases(TASKS[labelled.task], labelled.train, rng) for rng in rngs)
            orders = [[i for case in cases for i in case] for cases in draws]
            write_parquet(partial / labelled.name / "draws.parquet", pa.table({"order": orders}))
        write_manifest(partial, FORMAT, VERSION, sets=[labelled.name for labelled in sets])
