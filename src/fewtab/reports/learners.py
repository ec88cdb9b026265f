"""The reports of `compare_learners` and `ablate_fewtpt`: scores, plots, and how each model was trained and tuned."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import pandas as pd

from fewtab.artifacts import atomic, write_json
from fewtab.baselines.comparison.learners import LearnerExperiment, Trial, best
from fewtab.baselines.comparison.systems import System
from fewtab.fewtud.grid import Result
from fewtab.problems import TASKS
from fewtab.reports.grid import caveats, learning_curves, spread, summarise
from fewtab.reports.markdown import markdown_table
from fewtab.reports.plots import Panel, save_plot

type Trials = Mapping[tuple[str, str], Sequence[Trial]]  # by system and set


def comparison_table(results: Sequence[Result]) -> str:
    """The paper's Table 3, with Figure 5's two tasks beside its three."""
    summary = summarise(results).query("headline")
    models, rows = list(summary.model.unique()), []
    for (name, metric, n), scores in summary.groupby(["set", "metric", "n"], sort=False):
        cells = dict(zip(scores.model, map(spread, scores.score, scores["std"], scores.draws), strict=True))
        rows.append([name, metric, n, scores.draws.max(), *(cells.get(model, "") for model in models)])
    return markdown_table(["set", "metric", "N", "draws", *models], rows)


def _by_draw(results: Sequence[Result]) -> dict[str, pd.DataFrame]:
    """For each set and its metric, the scores with a row a draw and a column a system."""
    scores = pd.DataFrame(
        {"set": f"{r.set}: {metric}", "model": r.model, "draw": r.draw, "score": r.scores[metric]}
        for r in results
        for metric in [TASKS[r.task].headline_metric]
    )
    return {
        str(name): rows.pivot_table("score", "draw", "model", sort=False)
        for name, rows in scores.groupby("set", sort=False)
    }


def _label(system: System) -> str:
    return f"+ {system.name}" if system.against and not system.name.startswith("no ") else system.name


def ablation_table(results: Sequence[Result], systems: Sequence[System]) -> str:
    sets, rows = _by_draw(results), []
    for system in systems:
        rows.append([_label(system)])
        for scores in sets.values():
            score, gain = scores[system.name], scores[system.name] - scores[system.against or system.name]
            shown = "+" * bool(gain.mean() >= 0) + spread(gain.mean(), gain.std(), len(gain))
            rows[-1] += [spread(score.mean(), score.std(), len(score)), shown if system.against else ""]
        rows[-1].append(f"{fmean(r.seconds for r in results if r.model == system.name):.0f}")
    return markdown_table(["", *(title for name in sets for title in (name, "gain")), "seconds a run"], rows)


def ablation_bars(results: Sequence[Result], systems: Sequence[System]) -> list[Panel]:
    labels = {system.name: _label(system) for system in systems}
    sets = {name: scores[list(labels)].rename(columns=labels) for name, scores in _by_draw(results).items()}
    return [Panel(name, scores.mean(), scores.std().fillna(0)) for name, scores in sets.items()]


def training_tables(experiment: LearnerExperiment, systems: Sequence[System], trials: Trials) -> str:
    trained = [
        [system.name, f"{outcome['seconds'] / 60:.1f}", f"{outcome['steps']:,}", f"{outcome['tables_seen']:,}"]
        for system in systems
        if system.is_pretrained and (outcome := experiment.outcome(system))
    ]
    tried = [
        [*key, f"{trial.learning_rate:g}", trial.steps, f"{trial.dev_score:.1f}", "chosen" * (trial is best(tuning))]
        for key, tuning in trials.items()
        for trial in tuning
        if trial.steps
    ]
    model = systems[0].settings.model
    return "\n\n".join(
        [
            f"## Pre-training\n\nEvery neural model has {model.layers} layers of BERT.",
            markdown_table(["model", "minutes", "steps", "tables"], trained),
            "## Rates and steps\n\nTried on the first draw of the smallest N, and scored on dev data.",
            markdown_table(["model", "set", "BERT's rate", "steps", "score", ""], tried),
        ]
    )


def _write(folder: Path, title: str, parts: Sequence[str], panels: list[Panel], results: Sequence[Result]) -> None:
    with atomic(folder) as partial:
        write_json(partial / "results.json", [asdict(result) for result in results])
        (partial / "results.md").write_text("\n\n".join([f"# {title}", *caveats(results), *parts]) + "\n", "utf-8")
        save_plot(partial / "scores.png", panels)


def write_comparison(
    folder: Path, experiment: LearnerExperiment, systems: Sequence[System], trials: Trials, results: Sequence[Result]
) -> None:
    parts = [comparison_table(results), training_tables(experiment, systems, trials)]
    if most := experiment.settings.query_examples:
        parts.insert(0, f"A set of more than {most:,} examples is scored on a sample of that size, the same for all.")
    _write(folder, "FewTPT and its baselines", parts, learning_curves(summarise(results)), results)


def write_ablation(
    folder: Path, experiment: LearnerExperiment, systems: Sequence[System], trials: Trials, results: Sequence[Result]
) -> None:
    legend = 'A gain is taken draw by draw: over the row above or, for a row with "no", over the last with "+".'
    parts = [legend, ablation_table(results, systems)]
    title, panels = f"The ablation at N = {results[0].n}", ablation_bars(results, systems)
    _write(folder, title, [*parts, training_tables(experiment, systems, trials)], panels, results)
