"""The corpus report: the paper's Table 1 and Figure 2, and what was dropped, with samples."""

from collections import Counter
from pathlib import Path

import pandas as pd

from fewtab.artifacts import atomic, write_json
from fewtab.corpus.domains import ENGLISH
from fewtab.corpus.statistics import Statistics
from fewtab.reports.pages import HtmlTable, Section, html_page
from fewtab.reports.plots import Panel, save_plot


def write_report(folder: Path, statistics: Statistics) -> None:
    drops = statistics.drops.to_json()
    reasons = pd.Series({reason: entry["count"] for reason, entry in drops.items()}, name="count", dtype=int)
    domains = pd.Series({name: statistics.domains[name] for name in ENGLISH}, name="tables")
    domains = domains.sort_values(ascending=False, kind="stable")
    bilingual = domains.rename(lambda name: f"{name} {ENGLISH[name]}")

    bars = ([name, f"{n:,}", "█" * (30 * n // max(1, domains.max()))] for name, n in bilingual.items())
    sizes = ([name, *figures.values()] for name, figures in statistics.table_1.items())
    dropped = (Section(f"{name}: {n:,}", [HtmlTable((), drops[name]["samples"])], True) for name, n in reasons.items())
    blocks: list[str | HtmlTable | Section] = [
        _counts_table(statistics.totals),
        Section(
            "Table 1: rows, with the header, and columns", [HtmlTable(["", "Max", "Min", "Mean", "Median"], sizes)]
        ),
        Section("Figure 2: domains", ["A table may have several domains, or none.", HtmlTable((), bars)]),
        Section("Tables by origin", [_counts_table(statistics.origins)]),
        Section("Read", [_counts_table(statistics.read)]),
        Section("Dropped", dropped),
    ]
    with atomic(folder) as partial:
        write_json(partial / "metrics.json", statistics.metrics)
        write_json(partial / "drops.json", drops)
        (partial / "report.html").write_text(html_page("TPC-1M", blocks), "utf-8", "backslashreplace")
        bilingual.to_csv(partial / "domains.csv", index_label="domain")
        reasons.to_csv(partial / "drops.csv", index_label="reason")
        save_plot(partial / "domains.png", [Panel("Tables by domain", domains.rename(ENGLISH))])
        save_plot(partial / "drops.png", [Panel("Dropped, by reason", reasons)])


def _counts_table(counts: Counter[str]) -> HtmlTable:
    return HtmlTable((), ([name.replace("_", " "), f"{count:,}"] for name, count in counts.most_common()))
