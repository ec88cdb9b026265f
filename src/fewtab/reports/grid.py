"""The grid's report: a table, metrics for DVC, learning curves and the worst dev errors."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from fewtab.artifacts import atomic, write_json
from fewtab.datasets.dataset import GENERATED_SAMPLE
from fewtab.fewtud.grid import Result
from fewtab.problems import TASKS
from fewtab.reports.markdown import markdown_table


def summarise(results: Sequence[Result]) -> pd.DataFrame:
    """One row for each set, model, metric and N: the mean and the sample standard deviation over the draws."""
    keys = ["set", "model", "metric", "n", "headline"]
    scores = pd.DataFrame(
        [
            (r.set, r.model, metric, r.n, metric == TASKS[r.task].headline_metric, score, r.support)
            for r in results
            for metric, score in r.scores.items()
        ],
        columns=[*keys, "score", "support"],
    )
    summary = scores.groupby(keys, sort=False).agg(
        score=("score", "mean"), std=("score", "std"), draws=("score", "size"), support=("support", "mean")
    )
    return summary.fillna({"std": 0.0}).round({"support": 0}).astype({"support": int}).reset_index()


def write_report(folder: Path, results: Sequence[Result]) -> None:
    summary = summarise(results)
    with atomic(folder) as partial:
        partial.mkdir()
        (partial / "results.md").write_text(results_table(results), encoding="utf-8")
        (partial / "errors.html").write_text(errors_page(results), encoding="utf-8")
        metrics: dict[str, dict[str, dict[str, float]]] = {}
        for row in summary.to_dict("records"):
            name = f"{row['metric']}_n{row['n']}"
            metrics.setdefault(row["set"], {}).setdefault(row["model"], {})[name] = round(row["score"], 2)
        write_json(partial / "metrics.json", metrics)
        summary.drop(columns="headline").round(2).to_csv(partial / "curves.csv", index=False)
        learning_curves(summary).savefig(partial / "curves.png", dpi=120)


def results_table(results: Sequence[Result]) -> str:
    """A table for each set. It holds no timings, so the same runs always give the same text."""
    sources = {result.set: f"{TASKS[result.task].title}, {result.source}" for result in results}
    parts = ["# Few-shot results", *caveats(results)]
    for name, scores in summarise(results).groupby("set", sort=False):
        sizes = scores.drop_duplicates("n")
        rows = [["support size", "", *(f"{size:,}" for size in sizes.support)], ["draws", "", *map(str, sizes.draws)]]
        for metric, of_metric in scores.groupby("metric", sort=False):
            for model, curve in of_metric.groupby("model", sort=False):
                rows.append([str(model), str(metric), *map(spread, curve.score, curve["std"], curve.draws)])
        parts += [f"## {name}: {sources[str(name)]}", markdown_table(["", "", *(f"N = {n}" for n in sizes.n)], rows)]
    return "\n\n".join(parts) + "\n"


def caveats(results: Sequence[Result]) -> list[str]:
    lines = [f"Scores on the {results[0].split} split: mean ± standard deviation over the draws."]
    if any(result.source == GENERATED_SAMPLE for result in results):
        lines.append("**The sample's tables and labels are generated, so its scores mean nothing.**")
    return lines


def spread(mean: float, deviation: float, draws: int) -> str:
    return f"{mean:.1f} ± {deviation:.1f}" if draws > 1 else f"{mean:.1f}"


def learning_curves(summary: pd.DataFrame) -> Figure:
    """The headline metric of each set against N, with a band of one standard deviation."""
    sets = summary[summary.headline].groupby("set", sort=False)
    across = min(3, len(sets))
    down = -(-len(sets) // across)
    figure = Figure(figsize=(4 * across, 3 * down), layout="constrained")
    colours, lines = {model: f"C{number}" for number, model in enumerate(summary.model.unique())}, {}
    for place, (name, curves) in enumerate(sets, 1):
        axes = figure.add_subplot(down, across, place, title=name, xlabel="N", ylabel=curves.metric.iloc[0])
        for model, curve in curves.groupby("model", sort=False):
            lines[str(model)] = axes.plot(curve.n, curve.score, marker="o", color=colours[model])[0]
            band = curve.score - curve["std"], curve.score + curve["std"]
            axes.fill_between(curve.n, *band, alpha=0.2, facecolor=colours[model])
        axes.set_xticks(curves.n.unique())
        axes.grid(alpha=0.3)
    figure.legend(list(lines.values()), list(lines), loc="outside lower center", ncols=2 * across)
    return figure


def errors_page(results: Sequence[Result]) -> str:
    pages = Environment(loader=PackageLoader("fewtab.reports"), autoescape=True, trim_blocks=True)
    return pages.get_template("grid_errors.html").render(results=[result for result in results if result.mistakes])
