"""Finding a table's header from its cells alone, and transposing the table to put it on top."""

from dataclasses import replace

from fewtab.tables.headers.classifier import HeaderClassifier, default_classifier
from fewtab.tables.headers.forms import as_form, form_pairs, is_wide_form, self_named_pairs
from fewtab.tables.headers.levels import header_depth, without_banners
from fewtab.tables.table import Table


def infer(table: Table, classifier: HeaderClassifier | None = None, *, row_prior: float = 0.0) -> Table:
    """The table with `header_rows` or `header_columns` set anew. The grid is kept as it is.

    `row_prior` is added to the log-odds of a header row, for sources in which that is far the commoner.
    """
    table = replace(table, header_rows=0, header_columns=0)
    body = without_banners(table)
    above = len(table.grid) - len(body.grid)
    if len(body.grid) < 2 or table.width < 2:
        return replace(table, header_rows=above + min(len(body.grid), 1))
    classifier = classifier or default_classifier()
    if self_named_pairs(body) or is_wide_form(body, classifier):
        return replace(table, header_columns=1)
    rows, columns = header_depth(body), header_depth(body.transposed()) if body.merges else 1
    corner_end = body.region(0, 0)[3]
    if columns == 1 and len(set(body.grid[1][: corner_end + 1])) > 1:  # one name over several columns, such as 地区
        return replace(table, header_rows=above + rows)
    odds = classifier.row_odds(body)
    if rows > 1 and columns == 1:  # an upper level repeats its names, which hides that the lowest is a header
        odds = max(odds, classifier.row_odds(body.selected(range(rows - 1, len(body.grid)))))
    if odds + row_prior >= 0:
        return replace(table, header_rows=above + rows)
    return replace(table, header_columns=columns)


def upright(table: Table, classifier: HeaderClassifier | None = None) -> Table:
    """The header-on-top view: a table headed by its first column is transposed, and a form becomes one row."""
    if table.header_rows or not table.header_columns:
        return table
    table = without_banners(table)
    if pairs := form_pairs(table, classifier):
        table = as_form(table, pairs)
    return table.transposed()
