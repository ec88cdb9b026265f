"""MuCeF's report: its scores on the query sets, and its dev errors by kind."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fewtab.artifacts import atomic, write_json
from fewtab.datasets.fill.store import read_split, set_languages
from fewtab.mucef.filler import Filler
from fewtab.mucef.model import MuCeF
from fewtab.nn.calibration import calibration_error
from fewtab.problems.fill import CellFilling, Filled, FillExample, guesses, is_copyable, is_exact, perfect_score, score
from fewtab.reports.markdown import markdown_table
from fewtab.reports.pages import Block, HtmlTable, Section, html_page
from fewtab.tables.text import alphanumeric
from fewtab.tables.values import cell_type

type Row = dict[str, Any]
ERRORS_SHOWN, DEV_EXAMPLES = 8, 500


def kind_of_error(value: str, guess: str, example: FillExample) -> str:
    truth, guessed = alphanumeric(value), alphanumeric(guess)
    if guessed and any(is_exact(other, guess) for other in example.values):
        return "another cell's value"
    if cell_type(value) != "text":
        return "number or date"
    if guessed and guessed in truth:
        return "name cut short"
    return "name too long" if truth in guessed else "other text"


def errors_page(sets: Mapping[str, tuple[Sequence[FillExample], Sequence[Sequence[Filled]]]]) -> str:
    return html_page("MuCeF's dev errors", [Section(name, _errors(*results)) for name, results in sets.items()])


def _errors(examples: Sequence[FillExample], filled: Sequence[Sequence[Filled]]) -> list[Block]:
    """A table that counts the errors of each kind, then the most confident errors of each."""
    totals, errors = Counter[str](), defaultdict(list)
    for example, cells in zip(examples, filled, strict=True):
        for (_, column), value, cell in zip(example.missing, example.values, cells, strict=True):
            origin = "copyable" if is_copyable(value, example) else "not copyable"
            totals[origin] += 1
            if not is_exact(value, cell.value):
                header = example.table.header[column] if example.table.header_rows else ""
                row = f"{cell.confidence:.2f}", header, value, cell.value, cell.source, example.text
                errors[origin, kind_of_error(value, cell.value, example)].append(row)
    counts, sections = [], []
    for (origin, kind), rows in sorted(errors.items(), key=lambda item: (item[0][0], -len(item[1]))):
        counts.append([origin, kind, len(rows), totals[origin], f"{len(rows) / totals.total():.1%}"])
        shown = sorted(rows, reverse=True)[:ERRORS_SHOWN]
        columns = ["confidence", "header", "value", "guess", "source", "text"]
        sections.append(Section(f"{origin}: {kind}", [HtmlTable(columns, shown, f"{len(shown)} of {len(rows)}")]))
    return [HtmlTable(["value", "error", "errors", "such cells", "of all cells"], counts), *sections]


def scores_table(rows: Sequence[Row]) -> str:
    """A table for each set, with the columns that any of its rows has."""
    parts = []
    for name in dict.fromkeys(row["set"] for row in rows):
        members = [row for row in rows if row["set"] == name]
        columns = [key for key in dict.fromkeys(key for row in members for key in row) if key != "set"]
        lines = ([_formatted(key, row.get(key, "")) for key in columns] for row in members)
        parts.append(f"## {name}\n\n{markdown_table([key.replace('_', ' ') for key in columns], lines)}\n")
    return "\n".join(parts)


def _formatted(key: str, figure: object) -> str:
    return f"{figure:.{3 if key == 'calibration_error' else 1}f}" if isinstance(figure, float) else str(figure)


def evaluate(model: Path, data: Path, rules: Mapping[str, Filler], folder: Path) -> dict[str, dict[str, float]]:
    """Writes results.md, metrics.json and errors.html. Returns MuCeF's scores by set."""
    mucef, rows, metrics, dev_results = MuCeF.load(model), [], {}, {}
    for name, language in set_languages(data).items():
        if dev := read_split(data, name, "dev")[:DEV_EXAMPLES]:
            dev_results[name] = dev, mucef.fill(dev)
        if not (query := read_split(data, name, "query")):
            continue
        filled = mucef.fill(query)
        confidences, correct = CellFilling().outcomes(query, filled)
        threshold = mucef.checkpoints[language].threshold
        written = [right for confidence, right in zip(confidences, correct, strict=True) if confidence >= threshold]
        metrics[name] = score(query, guesses(filled)) | {
            "filled": 100 * len(written) / len(correct),
            "exact_of_filled": 100 * sum(written) / max(1, len(written)),
            "calibration_error": calibration_error(confidences, correct),
        }
        systems = {"MuCeF": metrics[name]} | {rule: score(query, guesses(fill(query))) for rule, fill in rules.items()}
        title = f"{name}: {len(query):,} examples, {len(correct):,} cells"
        rows += [
            {"set": title, "model": system, **scores}
            for system, scores in (systems | {"perfect": perfect_score(query)}).items()
        ]
    with atomic(folder) as partial:
        write_json(partial / "metrics.json", metrics)
        legend = "Query scores in percent, with every cell answered. `filled` is the share that passes the threshold."
        (partial / "results.md").write_text(f"# Filling cells\n\n{legend}\n\n{scores_table(rows)}", "utf-8")
        (partial / "errors.html").write_text(errors_page(dev_results), "utf-8")
    return metrics
