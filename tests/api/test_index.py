import os
import shutil
import zipfile
from dataclasses import fields

import pytest
from openpyxl import Workbook

from fewtab.api import index
from fewtab.api.index import best_tables
from fewtab.errors import FewtabError
from fewtab.tables.files import read_table
from fewtab.tables.table import Table


@pytest.fixture(autouse=True)
def cache(own_cache, tmp_path, monkeypatch):
    monkeypatch.setattr("fewtab.paths.cache", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def make(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / f"{name}.csv").write_text("品名,编号\n" + "".join(f"{name},{n}\n" for n in range(20)))
    return folder


def best_title(folder, text):
    return best_tables(folder, text, 1)[0][0].title


def stored(cache):
    return b"".join(file.read_bytes() for file in cache.rglob("*") if file.is_file())


def test_the_index_forgets_a_deleted_file_and_a_deleted_folder(tmp_path, cache):
    first, second = make(tmp_path / "first", "SECRET", "PRIVATE"), make(tmp_path / "second", "龙井")
    best_tables(first, "编号", 1)
    assert b"SECRET" in stored(cache)
    assert (cache / "indexes").stat().st_mode & 0o077 == 0
    (first / "SECRET.csv").unlink()
    best_tables(first, "编号", 1)
    assert (b"SECRET" in stored(cache), b"PRIVATE" in stored(cache)) == (False, True)
    shutil.rmtree(first)
    (cache / "indexes/0123.sqlite").write_text("PRIVATE, in an index of 0.1")
    best_tables(second, "编号", 1)
    assert b"PRIVATE" not in stored(cache)
    shutil.rmtree(second)
    with pytest.raises(FewtabError, match="no such folder"):
        best_tables(second, "编号", 1)
    assert not stored(cache)


@pytest.mark.parametrize("damage", ["deleted", "cut", "unwritable"])
def test_a_damaged_index_still_gives_the_right_table(tmp_path, cache, damage):
    folder = make(tmp_path / "teas", "龙井", "毛峰", "祁红")
    assert best_title(folder, "龙井") == "龙井"
    for file in cache.glob("indexes/*/*"):
        file.write_bytes(file.read_bytes()[:-40])
    if damage != "cut":
        shutil.rmtree(cache)
    if damage == "unwritable":
        cache.touch()
    assert best_title(folder, "毛峰") == "毛峰"
    make(folder, "普洱")
    assert [best_title(folder, name) for name in ("祁红", "普洱")] == ["祁红", "普洱"]


def test_an_indexed_table_has_every_field_of_the_file(tmp_path):
    folder = make(tmp_path / "reports")
    file = folder / os.fsdecode("报表.csv".encode("gbk"))
    file.write_text("收入表,,\n单位：万元,,\n项目,本期,上期\n茶叶,1,2\n茶具,3,4\n合计,4,6\n注：未经审计,,\n")
    (found,), expected = best_tables(folder, "茶具", 1)[0], read_table(file)
    for name in {field.name for field in fields(Table)} - {"source_map"}:
        assert getattr(found, name) == getattr(expected, name)
    assert (found.source_map.file, found.source_map.at(2, 1)) == (str(file), expected.source_map.at(2, 1))


def test_a_file_that_crashes_its_reader_is_named_and_tried_again(tmp_path, monkeypatch, caplog):
    folder, read = make(tmp_path / "teas", "龙井", "毛峰"), index.read_tables
    with monkeypatch.context() as patch:
        patch.setattr(index, "read_tables", lambda path, on_error: read(path) if path.stem == "龙井" else 1 / 0)
        assert best_title(folder, "编号") == "龙井"
    assert "毛峰.csv: ZeroDivisionError" in caplog.text
    assert best_title(make(folder, "祁红"), "毛峰") == "毛峰"


def test_a_damaged_sheet_is_named_and_the_others_are_searched(tmp_path, caplog):
    book, folder = Workbook(), make(tmp_path / "teas")
    for sheet in (book.active, book.create_sheet("坏")):
        for row in (["品名", "价格"], ["龙井", 120], ["毛峰", 90]):
            sheet.append(row)
    book.save(tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(folder / "teas.xlsx", "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, whole.read(name)[: 300 if name.endswith("sheet2.xml") else None])
    assert [table.section for table in best_tables(folder, "龙井", 5)[0]] == ["Sheet"]
    assert "teas.xlsx: sheet '坏'" in caplog.text


def test_only_the_latest_indexes_stay_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_indexes", index.byte_cache(10_000, index._indexes.getsizeof))
    for number in range(10):
        assert best_title(make(tmp_path / str(number), f"茶{number}"), "编号") == f"茶{number}"
    assert 1 <= len(index._indexes) < 5
