"""The report of `compare_fillers`: each model's scores on each set, as a table and a bar chart."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fewtab.artifacts import atomic, write_json
from fewtab.reports.fill import Row, scores_table
from fewtab.reports.plots import Panel, save_plot


def write_report(folder: Path, rows: Sequence[Row], split: str) -> None:
    legend = "In percent. The pipeline trained the workspace's MuCeF, so its training time differs from the others'."
    panels = [
        Panel(f"{name}: {title}", scores[metric])
        for name, scores in pd.DataFrame(rows).set_index("model").groupby("set", sort=False)
        for metric, title in {"exact_match": "cell exact match", "rouge_1": "ROUGE-1"}.items()
    ]
    with atomic(folder) as partial:
        write_json(partial / "results.json", rows)
        table = f"# Fillers on the {split} split\n\n{legend}\n\n{scores_table(rows)}"
        (partial / "results.md").write_text(table, encoding="utf-8")
        save_plot(partial / "scores.png", panels, across=2)
