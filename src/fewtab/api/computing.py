"""Answers questions and checks statements by programs, and writes the records that `ask` and `verify` return."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewtab.api.explanations import Wording
from fewtab.fewtpt.ranking.decoding import Interpretation
from fewtab.fewtpt.ranking.ranker import ProgramRanker
from fewtab.nn.cache import MB, byte_cache, get_or_make
from fewtab.problems.example import Record, cell_names
from fewtab.programs.language import Select
from fewtab.programs.relation import Relation, relation_of
from fewtab.programs.sql import to_sql
from fewtab.tables.language import language_of
from fewtab.tables.periods import find_periods, parse_period
from fewtab.tables.table import Table

EVIDENCE_CELLS = 100  # the most that a record lists
_CELL_BYTES = 150  # of a relation, with its table
_ASKED_SHEETS = 24


@dataclass(frozen=True)
class Computed:
    """What the ranker made of a text on one table."""

    relation: Relation
    text: str
    found: Interpretation

    @property
    def is_lookup(self) -> bool:
        """Whether it asks for one cell as written, or for nothing that the ranker understood."""
        program, result = self.found.program, self.found.result
        return result is None or (result.cell is not None and (isinstance(program, Select) or result.records == 1))

    @property
    def wording(self) -> Wording:
        return Wording(self.relation, language_of(self.text))

    def record(self) -> Record:
        program, result, wording, table = self.found.program, self.found.result, self.wording, self.relation.table
        if self.found.failure or program is None or result is None:
            return declined(wording.reason(self.found))
        values, cells = wording.values(program, result), np.unique(result.evidence, axis=0)
        record: Record = {"prediction": wording.answer(values, result) if result.truth is None else result.truth}
        if result.cell and result.truth is None:
            record |= {"cell": list(result.cell), **cell_names(table, result.cell)}
        else:
            source = table.source_map
            record |= {"cell": None} | ({"file": source.file, "sheet": source.sheet or None} if source else {})
        return record | {
            "confidence": round(self.found.confidence, 6),
            "values": values,
            "unit": result.unit or None,
            "evidence": cells[:EVIDENCE_CELLS].tolist(),
            "evidence_count": len(cells),
            "program": None if self.is_lookup and result.truth is None else to_sql(program, self.relation),
            "explanation": wording.explanation(program, result),
        }


def declined(reason: str) -> Record:
    record: Record = {"prediction": None, "cell": None, "confidence": 0.0, "reason": reason, "values": [], "unit": None}
    return record | {"evidence": [], "evidence_count": 0, "program": None, "explanation": None}


def has_records(table: Table) -> bool:
    """Whether programs can run on it."""
    return bool(table.header_rows and table.width and len(table.grid) > table.header_rows)


class Computer:
    """A program ranker, with the relations of the last tables that it read."""

    def __init__(self, ranker: ProgramRanker) -> None:
        self.ranker = ranker
        self._relations = byte_cache(32 * MB, lambda relation: _CELL_BYTES * relation.size * len(relation.columns))

    def read(self, table: Table, text: str, *, statement: bool = False) -> Computed:
        relation = get_or_make(
            self._relations, id(table), lambda: relation_of(table)
        )  # it holds the table, and so its id
        return Computed(relation, text, self.ranker.read(text, relation, statement=statement))

    def read_sheets(self, sheets: Sequence[Table], text: str, *, statement: bool = False) -> Computed | Record:
        """Reads the sheet that the text names, or else the one that answers it. Declines if several answer unalike."""
        if len(sheets) == 1:
            return self.read(sheets[0], text, statement=statement)
        named, rest = _named_sheets(sheets, text)
        readings = [self.read(sheet, rest, statement=statement) for sheet in (named or sheets)[:_ASKED_SHEETS]]
        answered = [reading for reading in readings if not reading.found.failure]
        if not answered:
            return max(readings, key=lambda reading: reading.found.program is not None)
        best = max(answered, key=lambda reading: reading.found.confidence)
        records = [reading.record() for reading in answered]
        if len({str(record["prediction"]) for record in records}) == 1 and len(named or sheets) <= _ASKED_SHEETS:
            return best
        names = best.wording.phrase("list").join(reading.relation.table.section for reading in answered)
        return declined(best.wording.phrase("sheets differ", names)) | {"alternatives": records}


def _named_sheets(sheets: Sequence[Table], text: str) -> tuple[list[Table], str]:
    """The sheets that a text names, and the text without that name. 三月 names the sheet 3月."""
    for start, end, period in find_periods(text):
        names = [(sheet, parse_period(sheet.section)) for sheet in sheets]
        if found := [sheet for sheet, name in names if name and period in (name, name.in_year(period.year))]:
            return found, text[:start] + text[end:]
    for sheet in sorted(sheets, key=lambda sheet: -len(sheet.section)):
        is_series = sum(other.header == sheet.header for other in sheets) > 1  # 华东, 华南; not 销售 and 库存
        if is_series and len(sheet.section) > 1 and sheet.section in text and not parse_period(sheet.section):
            return [other for other in sheets if other.section == sheet.section], text.replace(sheet.section, "", 1)
    return [], text
