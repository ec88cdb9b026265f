"""Statistics of the corpus: the paper's Table 1 and Figure 2, and where its tables come from."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewtab.corpus.drops import Drops
from fewtab.corpus.record import origin


@dataclass
class Statistics:
    """Counts over all records, set-aside ones included. Row counts include the header, as in the paper."""

    read: Counter[str] = field(default_factory=Counter)
    drops: Drops = field(default_factory=Drops)
    totals: Counter[str] = field(default_factory=Counter)
    rows: Counter[int] = field(default_factory=Counter)
    columns: Counter[int] = field(default_factory=Counter)
    domains: Counter[str] = field(default_factory=Counter)
    origins: Counter[str] = field(default_factory=Counter)

    def add(self, records: pa.Table, set_aside: int) -> None:
        self.rows.update(lengths(records["grid"]).tolist())
        self.columns.update(lengths(records["column_types"]).tolist())
        self.domains.update(pc.list_flatten(records["domains"]).to_pylist())
        self.origins.update(map(origin, records["source"].to_pylist()))
        self.totals.update(
            tables=len(records),
            set_aside=set_aside,
            snippets=int(lengths(records["snippets"]).sum()),
            tables_with_text=int(np.count_nonzero(lengths(records["snippets"]))),
            tables_with_a_domain=int(np.count_nonzero(lengths(records["domains"]))),
            merged_infobox_tables=int(np.count_nonzero(lengths(records["row_texts"]))),
        )

    @property
    def table_1(self) -> dict[str, dict[str, float]]:
        return {name: _summary(sizes) for name, sizes in (("rows", self.rows), ("columns", self.columns)) if sizes}

    @property
    def metrics(self) -> dict[str, float]:
        shape = {f"{name}_{key}": value for name, line in self.table_1.items() for key, value in line.items()}
        return {"tables": 0, **self.totals, "dropped": self.drops.counts.total(), **shape}


def lengths(lists: pa.ChunkedArray) -> np.ndarray:
    """The length of each list, with 0 for a null."""
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _summary(sizes: Counter[int]) -> dict[str, float]:
    values, counts = np.array(sorted(sizes.items())).T
    middle = np.cumsum(counts).searchsorted([(counts.sum() + 1) // 2, counts.sum() // 2 + 1])
    mean = round(float(np.average(values, weights=counts)), 2)
    return {"max": max(sizes), "min": min(sizes), "mean": mean, "median": float(values[middle].mean())}
