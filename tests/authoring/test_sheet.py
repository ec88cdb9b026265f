import csv

import openpyxl
import pytest

from fewtab.authoring.sheet import write_sheet
from fewtab.authoring.verdicts import Verdict, read_verdicts
from fewtab.errors import FewtabError
from fewtab.problems.example import Example
from fewtab.tables.table import Table

TABLE = Table.from_rows(
    ["id", "verdict", "区号"],
    [["=1+1", "#N/A", "0571"], ["First_x0020_Name", "a\x07b", "@SUM(A1)"]],
    title='=HYPERLINK("x")',
)
A, B, C = "q-00000000000a", "q-00000000000b", "v-00000000000c"
CANDIDATES = {
    "qa": [Example(TABLE, "=1+1的区号？", (0, 2), A), Example(TABLE, "First_x0020_Name\n𠮷的区号？", (1, 2), B)],
    "verification": [Example(TABLE, "区号是0571。", True, C)],
}


@pytest.fixture
def sheet(tmp_path):
    write_sheet(tmp_path / "review.xlsx", CANDIDATES)
    return tmp_path / "review.xlsx"


@pytest.fixture
def read(sheet, reviewed):
    """The verdicts of a copy in which C is rejected, and the cells of A are as given."""

    def read(**cells):
        changes = {A: cells, C: {"verdict": "reject"}}
        copy = reviewed(sheet, sheet.with_name("li.xlsx"), lambda _, row: changes.get(row["id"], {}))
        return read_verdicts(copy, CANDIDATES)

    return read


def test_text_stays_text_and_the_answer_is_marked_beside_its_question(sheet):
    rows = list(openpyxl.load_workbook(sheet).active.iter_rows())
    filled = [cell for row in rows for cell in row if cell.value is not None]
    assert {(cell.data_type, cell.number_format) for cell in filled} == {("s", "@")}
    assert {"=1+1", "#N/A", "0571", "a b", "@SUM(A1)", '=HYPERLINK("x")'} <= {cell.value for cell in filled}
    [row] = [row for row in rows if row[0].value == A]
    assert [cell.value for cell in row if cell.fill.fgColor.rgb.endswith("C6EFCE")] == ["0571"]


def test_accepting_everything_by_filling_down_changes_no_text(sheet):
    book = openpyxl.load_workbook(sheet)
    for row in range(2, 12):
        book.active.cell(row, 5, "accept 通过")
    book.save(sheet)
    assert read_verdicts(sheet, CANDIDATES) == dict.fromkeys([A, B, C], Verdict("accepted"))


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        *(({"verdict": word}, Verdict("accepted")) for word in (" Accepted. ", "ＯＫ", "通过。", "✔️", "accept/通过")),
        *(({"verdict": word}, Verdict("rejected")) for word in ("reject 拒绝", "不通过", "×")),
        ({"verdict": "改写", "rewrite": "区号是多少？"}, Verdict("rewritten", "区号是多少？")),
        ({"rewrite": "区号是多少？"}, Verdict("rewritten", "区号是多少？")),
        ({"verdict": "accept", "text": "区号是多少?"}, Verdict("rewritten", "区号是多少?")),
        ({"verdict": "accept", "rewrite": "=1+1的区号?"}, Verdict("accepted")),
        ({"verdict": "accept", "rewrite": "-"}, Verdict("accepted")),
        ({"verdict": "reject", "label": "错了", "text": "区号"}, Verdict("rejected")),
        ({}, None),
    ],
)
def test_verdicts_as_people_give_them(read, cells, verdict):
    assert read(**cells).get(A) == verdict


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"verdict": "not ok"}, "is not accept, rewrite or reject"),
        ({"verdict": "accept 拒绝"}, "is not accept, rewrite or reject"),
        ({"verdict": "rewrite"}, "no new text"),
        ({"verdict": "reject", "rewrite": "区号？"}, "rejected but has a rewrite"),
        ({"verdict": "accept", "label": "→ 0572"}, "its label was '→ 0571'"),
        ({"verdict": "accept", "text": "区号是0571。"}, "another candidate's"),
        ({"verdict": "accept", "text": "=1+1的?号？"}, "save as XLSX or CSV UTF-8"),
        ({"verdict": "accept", "id": C, "text": None, "label": None}, "two rows"),
        ({"verdict": "accept", "id": "q-ffffffffffff"}, "another draft"),
        ({"rewrite": "区号？", "id": None}, "without a candidate's id"),
    ],
)
def test_what_could_mean_two_things_is_refused(read, cells, cause):
    with pytest.raises(FewtabError, match=rf"li\.xlsx.*{cause}"):
        read(**cells)


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("gb18030", ";"), ("utf-16", "\t")])
def test_a_csv_copy_with_a_title_and_its_columns_moved(tmp_path, encoding, separator):
    rows = [["李的审核"], [], ["结论", "备注", "Rewrite", "ID"], ["拒绝", "太难", "", C], ["", "", "区号，是多少？", A]]
    with (tmp_path / "li.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    expected = {C: Verdict("rejected"), A: Verdict("rewritten", "区号，是多少？")}
    assert read_verdicts(tmp_path / "li.csv", CANDIDATES) == expected


def test_a_blank_sheet_and_two_reviewers_in_one_are_refused(sheet):
    with pytest.raises(FewtabError, match="no candidate has a verdict"):
        read_verdicts(sheet, CANDIDATES)
    both = sheet.with_name("both.csv")
    both.write_text(f"id,verdict,verdict\n{A},accept,reject\n")
    with pytest.raises(FewtabError, match="each reviewer needs a file"):
        read_verdicts(both, CANDIDATES)
