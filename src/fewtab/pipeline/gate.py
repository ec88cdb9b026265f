"""The gate between data and training: a Great Expectations suite, a readable report, and a stop if it fails."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import great_expectations as gx
import mlflow
import pandas as pd
from great_expectations.core import ExpectationValidationResult
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import Expectation, ExpectColumnValuesToNotBeNull
from great_expectations.expectations.expectation import ColumnMapExpectation
from jinja2 import Environment
from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext

from fewtab.artifacts import atomic, write_json
from fewtab.errors import FewtabError

ROWS_IN_REPORT = 100
ROWS_IN_ERROR = 5

# Data Docs do not escape cell values and load assets from other hosts, so the report is our own.
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{{ name }}: {{ verdict }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 60em; padding: 0 1em }
table { border-collapse: collapse; width: 100% } td, th { border-bottom: 1px solid #ddd; padding: .3em .6em }
th { text-align: left } td { overflow-wrap: anywhere } .passed { color: #17753a } .failed { color: #b3261e }
</style>
<h1>{{ name }}: <span class="{{ verdict }}">{{ verdict }}</span></h1>
<p>{{ "{:,}".format(rows) }} rows checked.</p>
<table><tr><th>Expectation<th>Result
{% for f in findings %}<tr><td>{{ f.reason }}<td class="{{ 'passed' if f.passed else 'failed' }}">{{ f.outcome }}
{% endfor %}</table>
{% for f in findings if f.examples %}<h2>{{ f.reason }}</h2>
<p>{{ f.examples | length }} of {{ "{:,}".format(f.broken_rows) }} rows shown.</p>
<table><tr><th>Row<th>Value
{% for row, value in f.examples %}<tr><td>{{ row }}<td>{{ value }}
{% endfor %}</table>
{% endfor %}</html>
"""


@dataclass
class Finding:
    """How one expectation fared over all chunks."""

    reason: str
    passed: bool = True
    broken_rows: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)  # (row id, value)
    observed: str = ""

    @property
    def outcome(self) -> str:
        if self.passed:
            return "passed"
        if not self.broken_rows:
            return f"failed: {self.observed}"
        return f"broken by {self.broken_rows:,} {'row' if self.broken_rows == 1 else 'rows'}"

    def add(self, result: ExpectationValidationResult, ids: pd.Series) -> None:
        if result.success:
            return
        self.passed = False
        facts = result.result
        self.broken_rows += facts.get("unexpected_count", 0)
        self.observed = f"observed {facts['observed_value']}" if "observed_value" in facts else crash_message(result)
        positions, values = facts.get("partial_unexpected_index_list", []), facts.get("partial_unexpected_list", [])
        self.examples += [(str(ids[at]), str(value)[:200]) for at, value in zip(positions, values, strict=False)]
        del self.examples[ROWS_IN_REPORT:]


def crash_message(result: ExpectationValidationResult) -> str:
    info = result.exception_info or {}
    return "; ".join(filter(None, (e.get("exception_message") for e in (info, *info.values()) if hasattr(e, "get"))))


def gate(
    name: str,
    data: pd.DataFrame | Iterable[pd.DataFrame],
    expectations: Sequence[Expectation],
    report: Path,
    id_column: str = "id",
) -> int:
    """Check `data`, one frame or chunks of it, and return its row count, or raise naming the rows and the reasons.

    An expectation's `description` is its reason in the report. Each chunk is checked alone, so uniqueness and ratios
    hold by chunk. No rows at all, and nulls in a checked column, fail too: value expectations let both pass.
    Writes `<report>/<name>.html` and `.json`, and attaches them to the open Prefect and MLflow runs.
    """
    rows, findings = validate([data] if isinstance(data, pd.DataFrame) else data, expectations, id_column)
    findings.insert(0, Finding("There is at least one row", passed=rows > 0, observed="it is empty"))
    failed = [finding for finding in findings if not finding.passed]
    page = report / f"{name}.html"
    with atomic(page) as partial:
        template = Environment(autoescape=True).from_string(PAGE)
        verdict = "failed" if failed else "passed"
        partial.write_text(template.render(name=name, verdict=verdict, rows=rows, findings=findings), encoding="utf-8")
    write_json(page.with_suffix(".json"), {"rows": rows, "expectations": len(findings), "failed": len(failed)})
    attach(name, page, summary(findings))
    if failed:
        raise FewtabError(f"{name} failed validation (full report: {page})\n{summary(failed)}")
    return rows


def validate(
    chunks: Iterable[pd.DataFrame], expectations: Sequence[Expectation], id_column: str
) -> tuple[int, list[Finding]]:
    columns = dict.fromkeys(e.column for e in expectations if isinstance(e, ColumnMapExpectation))
    covered = {e.column for e in expectations if isinstance(e, ExpectColumnValuesToNotBeNull)}
    present = [ExpectColumnValuesToNotBeNull(column=c, description=f"{c} is never missing") for c in columns]
    expectations = [*expectations, *(e for e in present if e.column not in covered)]
    findings = [Finding(e.description or f"{e.expectation_type} {e.configuration.kwargs}") for e in expectations]

    logging.getLogger(ProgressBarsConfig.__module__).setLevel(logging.WARNING)  # it announces Data Docs we never build
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    source = context.data_sources.add_pandas("stage").add_dataframe_asset("rows")
    batches = source.add_batch_definition_whole_dataframe("chunk")
    # Results come back in another order, so each expectation carries the place of its finding.
    numbered = [e.copy(update={"meta": {"finding": at}}) for at, e in enumerate(expectations)]
    suite = gx.ExpectationSuite("gate", numbered)
    detail = {"result_format": "SUMMARY", "partial_unexpected_count": ROWS_IN_REPORT}
    rows = 0
    for chunk in chunks:
        if len(chunk):
            rows += len(chunk)
            chunk = chunk.reset_index(drop=True)
            for result in batches.get_batch({"dataframe": chunk}).validate(suite, result_format=detail).results:
                findings[result["expectation_config"].meta["finding"]].add(result, chunk[id_column])
    return rows, findings


def summary(findings: list[Finding]) -> str:
    lines = []
    for finding in findings:
        lines.append(f"{finding.reason}: {finding.outcome}")
        lines += [f"    {row!r}: {value!r}" for row, value in finding.examples[:ROWS_IN_ERROR]]
    return "\n".join(lines)


def attach(name: str, page: Path, text: str) -> None:
    if mlflow.active_run():
        mlflow.log_artifact(str(page))
    if FlowRunContext.get():
        # An indented block is literal text in Markdown, whatever the cells hold.
        block = "".join(f"    {line}\n" for line in text.splitlines())
        key = re.sub("[^a-z0-9]+", "-", f"{name}-validation".lower())
        create_markdown_artifact(block, key=key, description=f"Validation of {name}")
