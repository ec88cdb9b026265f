import json
import random
import zlib

import pytest

from fewtab.corpus import extraction, store
from fewtab.corpus.domains import DomainMapping
from fewtab.corpus.record import Record, SourceTable
from fewtab.corpus.settings import ExtractSettings
from fewtab.corpus.shaping import cut_to_size
from fewtab.reports.corpus import write_report
from fewtab.tables.table import Table


def teas(rows, seed=0):
    body = [[f"茶{seed}-{row}号", f"{seed}.{row}5元", f"{1900 + row % 99}年{seed % 12 + 1}月"] for row in range(rows)]
    return Table.from_rows(["品名", "价格", "上市"], body, title=f"茶单{seed}")


def changed(table, row=1, column=1):
    grid = [list(cells) for cells in table.grid]
    grid[row][column] = "改过"
    return Table.from_rows(grid[0], grid[1:])


def test_a_page_becomes_a_typed_tagged_and_aligned_record(build, page_of):
    table = Table.from_rows(
        ["球员", "身高", "生日"], [["姚明", "226cm", "1980年9月12日"], ["林丹", "178cm", "1983-10-14"]]
    )
    (record,) = build({"page": page_of(table, "姚明的身高是226cm，他出生在上海。今天有雨。", "篮球运动员")}).records
    assert (record.table.grid, record.source, record.is_local) == (table.grid, "file:in/page", True)
    assert record.column_types == ("text", "number", "date")
    assert record.domains == ("人物", "体育")
    assert record.snippets == ("姚明的身高是226cm，他出生在上海。",)
    assert record.row_relevance[0] > record.row_relevance[1]
    assert record.column_relevance[1] > record.column_relevance[2]


def test_the_domain_mapping_can_be_edited(build, page_of):
    files = {"page": page_of(teas(3), keywords="茶道,篮球")}
    assert build(files, domains={"文化": ("茶道",), "体育": ()}).records[0].domains == ("文化",)


@pytest.mark.parametrize("rows", [1, 30, 400])
@pytest.mark.parametrize("plant", [lambda table: table, changed, lambda table: changed(table, 0, 0)])
def test_a_planted_query_table_is_kept_out(build, page_of, rows, plant):
    query, other = teas(rows), teas(3, seed=1)
    planted = plant(query)
    files = {
        "planted": page_of(planted),
        "planted.csv": "\n".join(map(",".join, planted.grid)),
        "other": page_of(other),
    }
    built = build(files, held_out=[query], tables=[SourceTable(planted.transposed(), "set/1")])
    assert [record.table.grid for record in built.records] == [other.grid]
    assert built.drops == {"held-out table": 3}


def test_a_part_that_is_a_query_table_is_kept_out(build):
    long = teas(300)
    built = build(tables=[SourceTable(long, "set/1")], held_out=[long.selected([0, *range(101, 201)])])
    assert sorted(record.table.rows[0] for record in built.records) == [long.rows[0], long.rows[200]]
    assert built.drops == {"held-out table": 1}


def test_of_duplicates_one_stays_and_it_is_the_downloadable_one(build, page_of):
    table = teas(20)
    files = {"copy": page_of(table), "near": page_of(changed(table)), "other": page_of(teas(20, seed=1))}
    built = build(files, tables=[SourceTable(table, "set/1")])
    assert sorted(record.source for record in built.records) == ["file:in/other", "set/1"]
    assert built.drops.total() == built.drops["duplicate table"] + built.drops["near-duplicate table"] == 2


def test_a_table_keeps_its_side_of_the_set_aside_line_as_the_corpus_grows(build):
    tables = [SourceTable(teas(3, seed), f"set/{seed}") for seed in range(200)]
    small, large = build(tables=tables[:100], set_aside=0.25), build(tables=tables, set_aside=0.25)
    assert 30 < len(large.set_aside) < 70
    assert len(large.records) + len(large.set_aside) == 200
    assert set(small.set_aside) < set(large.set_aside)
    assert set(small.records) < set(large.records)


def test_a_headerless_training_table_keeps_its_merges(build):
    rows = [["地区", "产量", "产量"], ["地区", "2020年", "2021年"], ["杭州", "10", "12"], ["黄山", "7", "9"]]
    table = Table.from_rows([], rows, merges=[(0, 0, 1, 0), (0, 1, 0, 2)])
    (record,) = build(tables=[SourceTable(table, "set/1")]).records
    assert (record.table.grid, record.table.merges, record.table.header_rows) == (table.grid, table.merges, 2)


def test_a_long_spreadsheet_is_cut_into_parts_and_loses_no_row(build):
    table = teas(300)
    records = build({"茶单.csv": "\n".join(map(",".join, table.grid)).encode("gbk")}).records
    assert [record.table.header for record in records] == [table.header] * 3
    assert sorted(row for record in records for row in record.table.rows) == sorted(table.rows)


def test_useless_tables_and_parts_are_counted_not_stored(build):
    padded = Table.from_rows(teas(1).header, [*teas(100).rows, *[[""]] * 100])
    column = Table.from_rows(["品名"], [[f"茶{row}"] for row in range(500)])
    garbled = Table.from_rows(["品名", "产地"], [["\ufffd\ufffd", "杭州"]])
    built = build(tables=[SourceTable(table, "set/1") for table in (padded, column, garbled)])
    assert [record.table.grid for record in built.records] == [teas(100).grid]
    assert built.drops == {"nearly empty": 1, "under two rows or columns": 1, "garbled text": 1}


def test_parts_respect_the_limits_and_keep_every_cell_and_merge():
    rng = random.Random(0)
    for _ in range(200):
        height, width = rng.randint(3, 14), rng.randint(2, 12)
        grid = [[f"{row}:{column}" for column in range(width)] for row in range(height)]
        (top, bottom), (left, right) = sorted(rng.sample(range(height), 2)), sorted(rng.choices(range(width), k=2))
        for row in grid[top : bottom + 1]:
            row[left : right + 1] = ["merged"] * (right - left + 1)
        table = Table(tuple(map(tuple, grid)), rng.randrange(3), merges=((top, left, bottom, right),))
        pieces = cut_to_size(table, ExtractSettings(max_rows=5, max_columns=4))
        assert {cell for piece in pieces for row in piece.grid for cell in row} == {c for row in grid for c in row}
        for piece in pieces:
            assert piece.header_rows == table.header_rows < len(piece.grid) <= 5
            assert 2 <= piece.width <= 4
            slots = [(r, c) for r, row in enumerate(piece.grid) for c, cell in enumerate(row) if cell == "merged"]
            assert piece.merges == (((*slots[0], *slots[-1]),) if len(slots) > 1 else ())


def test_bad_documents_are_counted_and_fail_nothing(build, page_of, monkeypatch):
    def read_page(content, *arguments, real=extraction.read_page):
        return real(content, *arguments) if b"crash" not in content else 1 / 0

    monkeypatch.setattr(extraction, "read_page", read_page)
    files = {
        "crash.html": "<html>crash",
        "good.html": page_of(teas(3)),
        "plain.html": "<html><p>没有表格",
        "cut.json": '[{"name": ',
        "surrogate.json": '{"name": "\\ud800", "a": "b"}',
        "broken.xlsx": b"PK\3\4 not a workbook",
    }
    built = build(files)
    assert [record.source for record in built.records] == ["file:in/good.html"]
    assert built.drops == {
        "unreadable page": 1,
        "page without tables": 1,
        "unreadable records": 2,
        "unreadable spreadsheet": 1,
    }


def test_a_fault_of_the_machine_leaves_no_finished_shard(build, page_of, monkeypatch):
    def read_page(*arguments):
        raise MemoryError

    files = {"page": page_of(teas(3))}
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(extraction, "read_page", read_page)
        build(files)
    assert len(build(files).records) == 1


def test_the_report_has_table_1_the_domains_and_escaped_samples(build, page_of, tmp_path):
    marked = Table.from_rows(["品名", "备注"], [["<script>茶</script>", "好"], ["酒", "差"]])
    files = {"a": page_of(teas(9), keywords="美食"), "b": page_of(teas(4, seed=1)), "c": page_of(marked)}
    write_report(tmp_path / "report", build(files, held_out=[marked]).statistics)
    metrics = json.loads((tmp_path / "report/metrics.json").read_bytes())
    assert [metrics[f"rows_{name}"] for name in ("max", "min", "mean", "median")] == [10, 5, 7.5, 7.5]
    assert "生活 life,1" in (tmp_path / "report/domains.csv").read_text("utf-8")
    page = (tmp_path / "report/report.html").read_text("utf-8")
    assert "held-out table: 1" in page
    assert "&lt;script&gt;茶" in page


def test_the_store_returns_every_record_in_hash_order_across_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SHARD_RECORDS", 7)
    monkeypatch.setattr(store, "_SORTED_AT_ONCE", 10)
    records = [Record(str(n), teas(1, n), "set/1", ("text",) * 3, ("茶",), (0.5,), (0, 0, 1)) for n in range(50)]
    store.write_corpus(tmp_path / "tpc", records[1:], records[:1])
    assert list(store.read_corpus(tmp_path / "tpc")) == sorted(records[1:], key=lambda r: zlib.crc32(r.id.encode()))
    assert list(store.read_set_aside(tmp_path / "tpc")) == records[:1]
    assert len(store.shards(tmp_path / "tpc")) >= 7


def test_a_subjects_aspects_are_not_its_domains():
    assert DomainMapping({})(["地点", "杭州", "杭州历史", "杭州经济", "杭州交通"]) == ("地理",)
    assert DomainMapping({})(["Sports", "Transport", "Carbon"]) == ("体育",)
