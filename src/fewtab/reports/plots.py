"""Draws every plot. Labels are in English, because matplotlib's bundled fonts have no Chinese."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Panel:
    """A Series is drawn as horizontal bars. A DataFrame is drawn as one line a column, against its index."""

    title: str
    values: pd.Series | pd.DataFrame
    errors: pd.Series | pd.DataFrame | None = None  # standard deviations, in the shape of `values`
    ylabel: str = ""


def save_plot(path: Path, panels: Sequence[Panel], across: int = 3) -> None:
    """Saves the panels as one PNG file, `across` to a row. A line's colour is the same in every panel."""
    across, down = min(across, len(panels)), ceil(len(panels) / across)
    bars = max((len(panel.values) for panel in panels if panel.values.ndim == 1), default=0)
    width, height = (6, 1.2 + 0.3 * bars) if bars else (4, 3)
    figure, lines = Figure(figsize=(width * across, height * down), layout="constrained"), {}
    names = list(dict.fromkeys(name for panel in panels if panel.values.ndim == 2 for name in panel.values))
    for position, panel in enumerate(panels, 1):
        values, errors = panel.values, panel.errors
        axes = figure.add_subplot(down, across, position, title=panel.title, ylabel=panel.ylabel)
        if values.ndim == 1:
            digits = "{:,.1f}" if values.dtype.kind == "f" else "{:,.0f}"
            axes.bar_label(axes.barh(list(values.index), values, xerr=errors), fmt=digits, padding=3)
            axes.set(xmargin=0.15, yinverted=True)
            continue
        for name in values:
            line, colour = values[name].dropna(), f"C{names.index(name)}"
            (lines[name],) = axes.plot(line, marker=".", color=colour)
            if errors is not None:
                error = errors[name][line.index]
                axes.fill_between(line.index, line - error, line + error, alpha=0.2, facecolor=colour)
        axes.set_xlabel(values.index.name)
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
    if len(lines) > 1:
        figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=2 * across)
    figure.savefig(path, format="png", dpi=120)
