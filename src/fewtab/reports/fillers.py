"""The comparison of fillers as a table and a picture."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from fewtab.artifacts import atomic, write_json
from fewtab.reports.fill import Row, scores_table

_PLOTTED = {"exact_match": "cell exact match", "rouge_1": "ROUGE-1"}


def write_report(folder: Path, rows: Sequence[Row], split: str) -> None:
    legend = "In percent. The workspace's MuCeF was trained by the pipeline, for another time than the rest."
    with atomic(folder) as partial:
        write_json(partial / "results.json", rows)
        table = f"# Fillers on the {split} split\n\n{legend}\n\n{scores_table(rows)}"
        (partial / "results.md").write_text(table, encoding="utf-8")
        bars(pd.DataFrame(rows)).savefig(partial / "scores.png", dpi=120)


def bars(rows: pd.DataFrame) -> Figure:
    sets = rows.groupby("set", sort=False)
    figure = Figure(figsize=(9, 0.6 * len(sets) + 0.3 * len(rows)), layout="constrained")
    for panels, (name, own) in zip(figure.subplots(len(sets), 2, sharey="row", squeeze=False), sets, strict=True):
        for axes, (metric, title) in zip(panels, _PLOTTED.items(), strict=True):
            axes.bar_label(axes.barh(own.model, own[metric]), fmt="%.1f", padding=2)
            axes.set(title=f"{name}: {title}", xlim=(0, 100))
        panels[0].invert_yaxis()
    return figure
