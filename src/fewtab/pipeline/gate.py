"""Runs a Great Expectations suite on a stage's data, writes a report, and stops the pipeline if the suite fails."""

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
from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext

from fewtab.artifacts import atomic, write_json
from fewtab.errors import FewtabError
from fewtab.reports.pages import Block, HtmlTable, Section, html_page

ROWS_IN_REPORT = 100
ROWS_IN_ERROR = 5


@dataclass
class Finding:
    """One expectation's result, summed over all chunks."""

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
        self.examples += [(str(ids[i]), str(value)[:200]) for i, value in zip(positions, values, strict=False)]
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
    """Checks `data`, one frame or chunks of it. Returns its row count, or raises an error with the rows and reasons.

    An expectation's `description` is its reason in the report. Each chunk is checked alone, so uniqueness and ratios
    hold by chunk. No rows at all, and nulls in a checked column, fail too: value expectations let both pass.
    Writes `<report>/<name>.html` and `.json`, and attaches them to the open Prefect and MLflow runs.
    """
    rows, findings = validate([data] if isinstance(data, pd.DataFrame) else data, expectations, id_column)
    findings.insert(0, Finding("There is at least one row", passed=rows > 0, observed="it is empty"))
    failed = [finding for finding in findings if not finding.passed]
    page = report / f"{name}.html"
    with atomic(page) as partial:
        partial.write_text(findings_page(name, rows, findings), "utf-8", "backslashreplace")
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
    # Results come back in another order, so each expectation carries the index of its finding.
    numbered = [e.copy(update={"meta": {"finding": i}}) for i, e in enumerate(expectations)]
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


def findings_page(name: str, rows: int, findings: list[Finding]) -> str:
    """The report. Data Docs would not escape cell values, and would load assets from other hosts."""
    results = [[found.reason, (found.outcome, "passed" if found.passed else "failed")] for found in findings]
    blocks: list[Block] = [f"{rows:,} rows checked.", HtmlTable(["Expectation", "Result"], results)]
    for found in findings:
        if found.examples:
            caption = f"{len(found.examples)} of {found.broken_rows:,} rows"
            blocks.append(Section(found.reason, [HtmlTable(["Row", "Value"], found.examples, caption)]))
    return html_page(f"{name}: {'passed' if all(found.passed for found in findings) else 'failed'}", blocks)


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
