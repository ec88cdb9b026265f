"""TaBERT's input: a content snapshot, each of whose rows is a BERT sequence that starts with the text."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fewtab.fewtpt.encoding.cells import Cells
from fewtab.fewtpt.encoding.encoder import Encoder, View
from fewtab.fewtpt.encoding.layouts import Layout, Tokens
from fewtab.tables.table import Table

SNAPSHOT_ROWS = 3  # K


class SnapshotEncoder(Encoder):
    def view(self, table: Table, text: str, slots: int) -> View:
        """The names' row, and the K rows that share most with the text. Each slot of a merged region is a cell."""
        scores = self.row_selector(table).scores(text)
        names_row = max(0, table.header_rows - 1)
        best = names_row + 1 + np.argsort(-scores[names_row + 1 :].sum(1), kind="stable")[:SNAPSHOT_ROWS]
        rows = [names_row, *sorted(best.tolist())]
        columns = np.argsort(-scores[rows].max(0), kind="stable")[: max(1, slots // len(rows))]
        cells, (names, *others) = self.tokenise(Cells(replace(table, merges=()), rows, sorted(columns.tolist())))
        if not table.header_rows:  # the first row may hold answers too, so it stays a row as well
            first_row = others[1][: len(columns)]
            names[len(columns) : cells.count] = first_row * (len(rows) - 1)
        return cells, (names, *others)

    def lay_out(self, tokens: Tokens) -> Layout:
        """[CLS] text [SEP], then name | type | value [SEP] for each cell of one row. Titles end the first row."""
        cls, sep, (bar,) = self.vocabulary.cls, self.vocabulary.sep, self.vocabulary.cell("|", 1)
        by_row = defaultdict(list)
        for cell, row in enumerate(tokens.rows):
            by_row[row].append(cell)
        above = by_row.pop(0, [])
        header, titles = ([cell for cell in above if (tokens.columns[cell] < 0) == kind] for kind in (False, True))
        lines = list(by_row.values()) or [header]  # a table without rows shows its header as one
        sequences, spans = [], np.zeros((len(tokens.values), 3, 3), dtype=np.int64)
        for number, line in enumerate([lines[0] + titles, *lines[1:]]):
            sequence = [(token, 0, 0) for token in (cls, *tokens.text, sep)]
            for cell in line:
                for at, part in enumerate((tokens.names[cell], tokens.types[cell], tokens.values[cell])):
                    spans[cell, at] = number, len(sequence), len(sequence) + len(part)
                    sequence += [(token, 1, 0) for token in (*part, *([sep] if at == 2 else [bar] * bool(part)))]
            sequences.append(np.array(sequence, dtype=np.int32).tobytes())
        return Layout(sequences, spans)
