import os

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fewtab.errors import FewtabError
from fewtab.tables.files import from_frame, from_json, read_table, read_tables
from tests.tables.hostile_files import BOMBS, is_read, mutant


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_cannot_describe_a_huge_table(saved, name):
    with pytest.raises(FewtabError, match="past the limit of"):
        read_tables(saved(BOMBS[name](), name))


def test_an_inline_table_has_a_budget_too():
    with pytest.raises(FewtabError, match="past the limit of"):
        from_json({"header": list(range(4400)), "rows": [[]] * 4400})


def test_damaged_files_are_read_or_refused(saved):
    outcomes = [is_read(saved(content, f"{seed}-{name}")) for seed in range(1500) for name, content in [mutant(seed)]]
    assert 300 < sum(outcomes) < 1200


def test_no_lone_surrogate_leaves_a_reader(saved):
    half = "好\ud83d"
    expected = (("好\ufffd", "b"), ("好\ufffd", '["好\ufffd"]'))
    assert read_table(saved('{"好\\ud83d": "好\\ud83d", "b": ["好\\ud83d"]}', "t.jsonl")).grid == expected
    assert from_json({"header": [half], "rows": [[half]], "title": half}).title == "好\ufffd"
    assert from_frame(pd.DataFrame({"a": [half]}, dtype=object)).rows == (("好\ufffd",),)


def test_a_file_name_in_gbk_bytes_gives_a_valid_title(saved):
    try:
        path = saved("品名,数量\n苹果,3", os.fsdecode("表2.csv".encode("gbk")))
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert read_table(path).title.encode().endswith(b"2")


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (pa.array([2**31 - 1], pa.date32()), "not a readable value in column 'a'"),
        (pa.array([b"\xff"]).view(pa.string()), "not a readable Parquet file"),
    ],
)
def test_parquet_values_that_have_no_text(tmp_path, column, cause):
    pq.write_table(pa.table({"a": column}), tmp_path / "t.parquet")
    with pytest.raises(FewtabError, match=cause):
        read_tables(tmp_path / "t.parquet")


def test_odd_text_files(saved):
    assert read_table(saved('{"a": 1e9999999999999999999999}', "t.jsonl")).rows == (("1e9999999999999999999999",),)
    assert is_read(saved('sep="\na,b\n1,2'))
    assert not is_read(saved("[" * 500_000, "t.json"))
