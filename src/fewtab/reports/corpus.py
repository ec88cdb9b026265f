"""The corpus report: the paper's Table 1 and Figure 2, and what was dropped, with samples."""

import csv
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment
from matplotlib.figure import Figure

from fewtab.artifacts import atomic, write_json
from fewtab.corpus.domains import ENGLISH
from fewtab.corpus.statistics import Statistics

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>TPC-1M</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 60em; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0 } td, th { border-bottom: 1px solid #ddd; padding: .3em .8em }
th { text-align: left } td { overflow-wrap: anywhere } meter { width: 20em } summary { cursor: pointer }
</style>
{% macro counts(counter) %}<table>{% for name, count in counter.most_common() %}
<tr><th>{{ name.replace("_", " ") }}<td>{{ "{:,}".format(count) }}{% endfor %}</table>{% endmacro %}
<h1>TPC-1M</h1>
{{ counts(statistics.totals) }}
<h2>Table 1: rows and columns</h2>
<p>Rows include the header.</p>
<table><tr><th><th>Max<th>Min<th>Mean<th>Median
{% for name, line in statistics.table_1.items() %}<tr><th>{{ name }}{% for value in line.values() %}<td>{{ value }}
{% endfor %}{% endfor %}</table>
<h2>Figure 2: domains</h2>
<p>A table may have several domains, or none.</p>
<table>{% for domain, english, count in domains %}
<tr><th>{{ domain }} {{ english }}<td>{{ "{:,}".format(count) }}
<td><meter max="{{ domains[0][2] or 1 }}" value="{{ count }}"></meter>{% endfor %}</table>
<h2>Tables by origin</h2>
{{ counts(statistics.origins) }}
<h2>Read</h2>
{{ counts(statistics.read) }}
<h2>Dropped</h2>
{% for reason, entry in drops.items() %}<details><summary>{{ reason }}: {{ "{:,}".format(entry.count) }}</summary>
<table>{% for source, text in entry.samples %}<tr><td>{{ source }}<td>{{ text }}{% endfor %}</table></details>
{% endfor %}</html>
"""


def write_report(folder: Path, statistics: Statistics) -> None:
    drops = statistics.drops.to_json()
    domains = sorted(((name, ENGLISH[name], statistics.domains[name]) for name in ENGLISH), key=lambda row: -row[2])
    page = Environment(autoescape=True).from_string(_PAGE).render(statistics=statistics, drops=drops, domains=domains)
    with atomic(folder) as partial:
        write_json(partial / "metrics.json", statistics.metrics)
        write_json(partial / "drops.json", drops)
        (partial / "report.html").write_text(page, encoding="utf-8")
        _write_csv(partial / "domains.csv", [("domain", "tables"), *((f"{zh} {en}", n) for zh, en, n in domains)])
        _write_csv(partial / "drops.csv", [("reason", "count"), *((name, drops[name]["count"]) for name in drops)])
        # In English, because matplotlib's own fonts have no Chinese.
        _plot(partial / "domains.png", "Tables by domain", {english: count for _, english, count in domains})
        _plot(partial / "drops.png", "Dropped, by reason", {reason: drops[reason]["count"] for reason in drops})


def _write_csv(path: Path, rows: Iterable[tuple[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)


def _plot(path: Path, title: str, counts: dict[str, int]) -> None:
    figure = Figure(figsize=(8, 1.2 + 0.3 * len(counts)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(counts), list(counts.values())), fmt="{:,.0f}", padding=3)
    axes.set(title=title, xmargin=0.12)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)
