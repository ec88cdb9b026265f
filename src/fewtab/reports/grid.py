"""The grid's report: a table, metrics for DVC, learning curves and the worst dev errors."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fewtab.artifacts import atomic, write_json
from fewtab.datasets.dataset import GENERATED_SAMPLE
from fewtab.fewtud.grid import Result
from fewtab.problems import TASKS
from fewtab.reports.markdown import markdown_table
from fewtab.reports.pages import Block, HtmlTable, Section, html_page
from fewtab.reports.plots import Panel, save_plot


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
        save_plot(partial / "curves.png", learning_curves(summary))


def results_table(results: Sequence[Result]) -> str:
    """A Markdown table for each set. It has no timings, so the same runs always give the same text."""
    sources = {result.set: f"{TASKS[result.task].title}, {result.source}" for result in results}
    parts = ["# Few-shot results", *caveats(results)]
    for name, scores in summarise(results).groupby("set", sort=False):
        sizes = scores.drop_duplicates("n")
        rows = [["support size", "", *(f"{size:,}" for size in sizes.support)], ["draws", "", *sizes.draws]]
        for metric, of_metric in scores.groupby("metric", sort=False):
            for model, curve in of_metric.groupby("model", sort=False):
                rows.append([model, metric, *map(spread, curve.score, curve["std"], curve.draws)])
        parts += [f"## {name}: {sources[str(name)]}", markdown_table(["", "", *(f"N = {n}" for n in sizes.n)], rows)]
    return "\n\n".join(parts) + "\n"


def caveats(results: Sequence[Result]) -> list[str]:
    lines = [f"Scores on the {results[0].split} split: mean ± standard deviation over the draws."]
    if any(result.source == GENERATED_SAMPLE for result in results):
        lines.append("**The sample's tables and labels are generated, so its scores mean nothing.**")
    return lines


def spread(mean: float, deviation: float, draws: int) -> str:
    return f"{mean:.1f} ± {deviation:.1f}" if draws > 1 else f"{mean:.1f}"


def learning_curves(summary: pd.DataFrame) -> list[Panel]:
    """The headline metric of each set against N, with its standard deviation."""
    panels = []
    for (name, metric), scores in summary[summary.headline].groupby(["set", "metric"], sort=False):
        curves = scores.pivot(index="n", columns="model").rename_axis("N")
        panels.append(Panel(name, curves["score"], curves["std"], metric))
    return panels


def errors_page(results: Sequence[Result]) -> str:
    sections = [
        Section(f"{result.set}: {result.model}, N = {result.n}", _mistakes(result.mistakes))
        for result in results
        if result.mistakes
    ]
    legend = "Each model's most confident errors on dev data, after the first draw at the largest N."
    return html_page("Worst dev errors", [legend, *sections] if sections else [legend, "There are none."])


def _mistakes(mistakes: Sequence[dict[str, Any]]) -> Iterator[Block]:
    for mistake in mistakes:
        labels = [(mistake[mark] or "nothing", mark) for mark in ("expected", "predicted")]
        row = [mistake["text"], *labels, f"{mistake['confidence']:.2f}"]
        yield HtmlTable(["text", "expected", "predicted", "confidence"], [row])
        for table in mistake["tables"]:
            yield HtmlTable(table["header"], table["rows"], table["caption"])
            if table["more"]:
                yield f"{table['more']} more rows are not shown."
