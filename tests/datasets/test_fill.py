import io
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest

from fewtab import paths
from fewtab.corpus.record import Record
from fewtab.datasets import download
from fewtab.datasets.copies import sha256
from fewtab.datasets.dataset import LabelledSet
from fewtab.datasets.download import download_linearised
from fewtab.datasets.fill.blanking import examples_of, mentioned
from fewtab.datasets.fill.building import keep_pages_apart
from fewtab.datasets.fill.store import read_fill_sets, write_fill_sets
from fewtab.datasets.loading import load_fill_source
from fewtab.datasets.readers import totto
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.upstream import Upstream
from fewtab.errors import FewtabError
from fewtab.mucef.filler import headers_of
from fewtab.problems.fill import FillExample
from fewtab.reports.fill_data import thesis_tables
from fewtab.synthesis.notes import describe_rows
from fewtab.tables.table import Table
from tasks.gates import validate_examples

TEAS = Table.from_rows(
    ["品名", "产地", "价格", "上市"], [["龙井", "杭州", "12", "2012-05-01"], ["毛峰", "黄山", "90", "春季"]]
)


def cell(value, header=False, rows=1, columns=1):
    return {"value": value, "is_header": header, "row_span": rows, "column_span": columns}


def test_totto_highlights_count_along_a_rows_list_and_headers_come_through_spans():
    rows = [
        [cell("Year", True, rows=2), cell("Goals", True, columns=2)],
        [cell("Home", True), cell("Away", True)],
        [cell("2001", True, rows=2), cell("3"), cell("4")],
        [cell("5"), cell("6")],
    ]
    record = {"table": rows, "highlighted_cells": [[3, 1], [0, 0]], "table_page_title": "A", "table_section_title": "B"}
    example = totto.parse_original(record | {"sentence_annotations": [{"final_sentence": "Six away."}]})
    assert (example.missing, example.values) == (((1, 2),), ("6",))
    assert example.table.rows == (("2001", "3", "4"), ("2001", "5", ""))
    assert headers_of(example, 1, 2) == ("2001", "Goals/Away")


def test_the_linearised_copy_loses_its_last_cell_unless_it_is_the_only_one():
    line = "__page_title__ : A , B __EOS__ __Took_office__ : 1999 __EOS__ __None__ : x : y __EOS__ {}"
    line += "__section_title__ : __EOS__"
    example = totto.parse_linearised(line.format("__Noise__ : z __EOS__ "), "In 1999.")
    assert (example.table.header, example.values, example.page) == (("Took office", ""), ("1999", "x : y"), "ab")
    alone = "__page_title__ : A __EOS__ __Year__ : 1999 __EOS__ __section_title__ : S __EOS__"
    assert totto.parse_linearised(alone, "In 1999.").values == ("1999",)


@pytest.mark.parametrize(
    ("name", "sizes"), [("totto", (3, 50)), ("totto_linearised", (5988, 1012)), ("fetaqa", (1001, 2002))]
)
def test_the_real_datasets_are_read_whole(shared, name, sizes):
    assert tuple(map(len, load_fill_source(name, DatasetSettings(folder=str(shared / "data"))))) == sizes


@pytest.fixture
def host(tmp_path):
    (tmp_path / "site/a/b/raw/c0ffee").mkdir(parents=True)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_the_linearised_copy_is_taken_from_its_archive_by_the_hash_of_its_first_lines(host, tmp_path):
    members = {"other/t.txt": "other\n", "noise/t.txt": "line\n" * 7700}
    (tmp_path / "site/a/b/raw/c0ffee/addnoise.zip").write_bytes(zipped(members))
    upstream = Upstream("lines", "a/b", "c0ffee", {"t.txt": sha256(b"line\n" * 7000)})
    assert download_linearised(upstream, tmp_path / "cache", host).read("t.txt") == b"line\n" * 7000
    with pytest.raises(FewtabError, match=r"no t\.txt with the pinned"):
        download_linearised(replace(upstream, hashes={"t.txt": "0"}), tmp_path / "cache", host)


def test_full_totto_is_downloaded_from_the_mirror_and_read_from_its_archive(host, tmp_path, monkeypatch):
    line = (
        '{"table": [[{"value": "7", "is_header": false, "row_span": 1, "column_span": 1}]],'
        ' "highlighted_cells": [[0, 0]],'
        ' "table_page_title": "A", "table_section_title": "", "sentence_annotations": [{"final_sentence": "Seven."}]}\n'
    )
    content = zipped({"totto_data/totto_train_data.jsonl": line * 2, "totto_data/totto_dev_data.jsonl": line})
    archive = tmp_path / "site/totto-public/totto_data.zip"
    archive.parent.mkdir()
    archive.write_bytes(content[:-30])
    monkeypatch.setattr(paths, "cache", lambda: tmp_path / "cache")
    monkeypatch.setattr(download, "TOTTO_HOST", f"{host}/not-the-mirror")
    with pytest.raises(FewtabError, match="not readable"):
        load_fill_source("totto", DatasetSettings(upstream=host))
    archive.write_bytes(content)
    train, query = load_fill_source("totto", DatasetSettings(upstream=host))
    assert (len(train), query[0].values) == (2, ("7",))


def test_a_number_is_not_mentioned_by_a_longer_one_and_a_date_is_by_any_spelling():
    assert mentioned(TEAS, "龙井于2012年5月1日上市", [0, 1]) == [(0, 0), (0, 3)]


def test_corpus_examples_blank_what_the_text_gives_and_sometimes_more():
    rng, record = Random(0), Record("id", TEAS, snippets=("毛峰产自黄山。",))
    seen = {example.values for _ in range(40) for example in examples_of(record, rng)}
    assert seen == {("黄山",), ("黄山", "90"), ("黄山", "春季")}


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_generated_text_names_the_row_of_a_value_that_it_gives(samples, language):
    rng = Random(1)
    examples = [found for sample in samples * 3 if (found := describe_rows(sample.table, language, rng))]
    assert len(examples) > 100
    for example in examples:
        assert example.origin == "generated"
        assert [example.table.rows[row][column] for row, column in example.missing] == [""] * len(example.values)
        assert any(cell and cell in example.text for row, _ in example.missing for cell in example.table.rows[row])


def on_page(title, text="黄山"):
    return FillExample.blanking(replace(TEAS, title=title), [(2, 1)], text)


def test_a_query_page_leaves_the_training_of_every_set_and_no_query_set():
    first = LabelledSet("a", "fill", "", [on_page("Tea (B)"), on_page("C")], [], [on_page("A")])
    second = LabelledSet(
        "b", "fill", "", [on_page("a!"), on_page("D")], [on_page("D")], [on_page("tea b"), on_page("A")]
    )
    pages = [[[e.page for e in split] for split in own.splits.values()] for own in keep_pages_apart([first, second])]
    assert pages == [[["c"], [], ["a"]], [[], ["d"], ["teab", "a"]]]


def test_stored_sets_come_back_whole_and_pass_the_gate(fill_data, tmp_path):
    sets = read_fill_sets(fill_data)
    write_fill_sets(tmp_path / "again", sets)
    assert read_fill_sets(tmp_path / "again") == sets
    validate_examples(sets, tmp_path)
    assert f"| query examples | {len(sets[0].splits['query'])} |" in thesis_tables(sets)


def test_the_gate_names_a_leaked_page_and_a_cell_that_is_not_blank(tmp_path):
    broken = replace(on_page("B"), table=TEAS)
    with pytest.raises(FewtabError, match=r"(?s)is blank there.*a train 1.*No page of a query set.*a train 0"):
        validate_examples([LabelledSet("a", "fill", "", [on_page("A"), broken], [], [on_page("a")])], tmp_path)
