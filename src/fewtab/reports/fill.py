"""Scoring a trained MuCeF on the query sets, and sorting its dev errors by kind."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from fewtab.artifacts import atomic, write_json
from fewtab.datasets.fill.store import read_split, set_languages
from fewtab.mucef.filler import Filler
from fewtab.mucef.model import MuCeF
from fewtab.nn.calibration import calibration_error
from fewtab.problems.fill import CellFilling, Filled, FillExample, guesses, is_copyable, is_exact, perfect_score, score
from fewtab.reports.markdown import markdown_table
from fewtab.tables.text import alphanumeric
from fewtab.tables.values import cell_type

type Row = dict[str, Any]
_SHOWN, _DEV_EXAMPLES = 8, 500


def kind_of_error(value: str, guess: str, example: FillExample) -> str:
    truth, said = alphanumeric(value), alphanumeric(guess)
    if said and any(is_exact(other, guess) for other in example.values):
        return "another cell's value"
    if cell_type(value) != "text":
        return "number or date"
    if said and said in truth:
        return "name cut short"
    return "name too long" if truth in said else "other text"


def errors_page(studied: Mapping[str, tuple[Sequence[FillExample], Sequence[Sequence[Filled]]]]) -> str:
    sets = {}
    for name, (examples, filled) in studied.items():
        cells: Counter[str] = Counter()
        errors = defaultdict(list)
        for example, own in zip(examples, filled, strict=True):
            for (_, column), value, one in zip(example.missing, example.values, own, strict=True):
                origin = "copyable" if is_copyable(value, example) else "not copyable"
                cells[origin] += 1
                if not is_exact(value, one.value):
                    header = example.table.header[column] if example.table.header_rows else ""
                    shown = f"{one.confidence:.2f}", header, value, one.value, one.source, example.text
                    errors[origin, kind_of_error(value, one.value, example)].append(shown)
        kinds = sorted(errors, key=lambda kind: (kind[0], -len(errors[kind])))
        counts = [
            (*kind, len(errors[kind]), cells[kind[0]], f"{len(errors[kind]) / cells.total():.1%}") for kind in kinds
        ]
        sets[name] = counts, {kind: sorted(errors[kind], reverse=True)[:_SHOWN] for kind in kinds}
    pages = Environment(loader=PackageLoader("fewtab.reports"), autoescape=True, trim_blocks=True)
    return pages.get_template("fill_errors.html").render(sets=sets)


def scores_table(rows: Sequence[Row]) -> str:
    """A table for each set, with the columns that any of its rows has."""
    parts = []
    for name in dict.fromkeys(row["set"] for row in rows):
        own = [row for row in rows if row["set"] == name]
        columns = [key for key in dict.fromkeys(key for row in own for key in row) if key != "set"]
        lines = ([_shown(key, row.get(key, "")) for key in columns] for row in own)
        parts.append(f"## {name}\n\n{markdown_table([key.replace('_', ' ') for key in columns], lines)}\n")
    return "\n".join(parts)


def _shown(key: str, figure: object) -> str:
    return f"{figure:.{3 if key == 'calibration_error' else 1}f}" if isinstance(figure, float) else str(figure)


def evaluate(model: Path, data: Path, rules: Mapping[str, Filler], folder: Path) -> dict[str, dict[str, float]]:
    """Writes results.md, metrics.json and errors.html. Returns MuCeF's scores by set."""
    mucef, rows, metrics, studied = MuCeF.load(model), [], {}, {}
    for name, language in set_languages(data).items():
        if dev := read_split(data, name, "dev")[:_DEV_EXAMPLES]:
            studied[name] = dev, mucef.fill(dev)
        if not (query := read_split(data, name, "query")):
            continue
        filled = mucef.fill(query)
        confidences, correct = CellFilling().outcomes(query, filled)
        threshold = mucef.checkpoints[language].threshold
        written = [right for sure, right in zip(confidences, correct, strict=True) if sure >= threshold]
        metrics[name] = score(query, guesses(filled)) | {
            "filled": 100 * len(written) / len(correct),
            "exact_of_filled": 100 * sum(written) / max(1, len(written)),
            "calibration_error": calibration_error(confidences, correct),
        }
        systems = {"MuCeF": metrics[name]} | {rule: score(query, guesses(fill(query))) for rule, fill in rules.items()}
        title = f"{name}: {len(query):,} examples, {len(correct):,} cells"
        rows += [
            {"set": title, "model": system, **own}
            for system, own in (systems | {"perfect": perfect_score(query)}).items()
        ]
    with atomic(folder) as partial:
        write_json(partial / "metrics.json", metrics)
        legend = "Query scores in percent, with every cell answered. `filled` is the share that passes the threshold."
        (partial / "results.md").write_text(f"# Filling cells\n\n{legend}\n\n{scores_table(rows)}", "utf-8")
        (partial / "errors.html").write_text(errors_page(studied), "utf-8")
    return metrics
