import gzip
import json
from random import Random

import pytest

from fewtab.corpus.record import Entity, SourceTable, plain_name
from fewtab.datasets.carving import carve_dev
from fewtab.datasets.dataset import SPLITS, Dataset, LabelledSet
from fewtab.datasets.loading import load_datasets
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.store import (
    held_out_entities,
    read_entities,
    read_held_out,
    read_sets,
    read_training_tables,
    write_datasets,
)
from fewtab.errors import FewtabError
from fewtab.problems.example import Example, tables_of
from fewtab.synthesis.swaps import Mention, Subject, swapped_statements
from fewtab.tables.table import Table


def save(path, *documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = "\n".join(map(json.dumps, documents)).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def save_imtqa(folder, ending):
    for part in ("train", "dev", "test"):
        values = [f"{part}茶", "价格", "绿茶 ", "3", "5"]
        table = {"table_id": part, "cell_ID_matrix": [[0, 1], [2, 3], [2, 4]], "chinese_cell_value_list": values}
        asked = [
            {"table_id": part, "question_id": f"{part}{n}", "chinese_question": "哪种茶？", "answer_cell_list": cells}
            for n, cells in enumerate([[2], [3, 4]])
        ]
        save(folder / f"{part}_tables{ending}", [table | {"column_attribute": [0, 1], "table_type": "vertical"}])
        save(folder / f"{part}_questions{ending}", asked)


@pytest.mark.parametrize(("place", "ending"), [("zh/im-tqa", ".json.gz"), ("IM-TQA/data", ".json")])
def test_imtqa_keeps_merges_and_no_header_labels(tmp_path, caplog, place, ending):
    save_imtqa(tmp_path / place, ending)
    qa, selection = load_datasets(DatasetSettings(names=("im-tqa",), folder=str(tmp_path)))[0].sets
    table = Table((("dev茶", "价格"), ("绿茶", "3"), ("绿茶", "5")), merges=((1, 0, 2, 0),))
    assert qa.query[0] == Example(table, "哪种茶？", (1, 0))
    assert (len(qa.query), len(selection.query)) == (2, 4)
    assert "not the pinned version" in caplog.text
    assert "qa leaves out 2 of 4 query questions: several answer cells" in caplog.text


def test_a_missing_or_damaged_copy_is_named(tmp_path):
    settings = DatasetSettings(names=("im-tqa",), folder=str(tmp_path))
    with pytest.raises(FewtabError, match="no folder im-tqa"):
        load_datasets(settings)
    save_imtqa(tmp_path / "im-tqa", ".json.gz")
    (tmp_path / "im-tqa/dev_tables.json.gz").write_bytes(b"not gzip")
    with pytest.raises(FewtabError, match="im-tqa: not readable"):
        load_datasets(settings)
    (tmp_path / "im-tqa/dev_tables.json.gz").unlink()
    with pytest.raises(FewtabError, match=r"dev_tables\.json is missing"):
        load_datasets(settings)


def test_tableqa_and_dusql(tmp_path):
    header, rows = ["品名", "产地", "单价"], [["绿茶", None, 3.5]]
    for part in ("train", "val"):
        save(tmp_path / part / f"{part}.tables.json", {"id": "t", "title": part, "header": header, "rows": rows})
        asked = {"table_id": "t", "question": "绿茶多少钱", "sql": {"sel": [2], "conds": [[0, 2, "绿茶"]]}}
        save(tmp_path / part / f"{part}.json", asked, asked)
    tables = {"茶叶": {"header": header, "cell": rows}, "门店": {"header": ["品名", "城市"], "cell": []}}
    save(tmp_path / "du/db_content.json", [{"db_id": name, "tables": tables} for name in ("train", "dev")])
    queries = [
        "select 单价 from 茶叶 where 品名 == '绿茶'",
        "select 城市 from 茶叶 join 门店 on 茶叶.品名 == 门店.品名",
    ]
    for part in ("train", "dev"):
        save(tmp_path / f"du/{part}.json", [{"db_id": part, "question": "绿茶多少钱", "query": q} for q in queries])

    tableqa, dusql = load_datasets(DatasetSettings(names=(), tableqa=str(tmp_path), dusql=str(tmp_path / "du")))
    assert [len(dataset.sets[0].query) for dataset in (tableqa, dusql)] == [2, 1]
    for dataset in (tableqa, dusql):
        example = dataset.sets[0].query[0]
        assert (example.label, example.table.rows) == (("品名", "单价"), (("绿茶", "", "3.5"),))


def test_each_true_sentence_gets_two_false_ones_from_its_column():
    places = ["安吉", "黄山", "祁门", "安吉县", "福鼎"]
    subjects = [
        Subject(
            f"茶{n}（品种）",
            f"茶{n}",
            {"产地": [place]},
            [Mention(f"它产自{place}。", "产地", place), Mention(f"是{place}吗？", "产地", place)],
        )
        for n, place in enumerate(places)
    ]
    examples = list(swapped_statements(subjects, Random(0)))
    assert [example.label for example in examples] == [True, False, False] * 5
    assert examples[0].text == "茶0：它产自安吉。"
    for example in examples:
        name, place = example.text.removesuffix("。").split("：它产自")
        stated = dict(example.table.rows)[name]
        assert place in places
        assert example.label == (place[:2] == stated[:2])
        assert example.origin == ("people" if example.label else "generated")


@pytest.mark.parametrize("seed", range(5))
def test_one_carve_keeps_the_splits_of_all_sets_apart(seed):
    rng = Random(seed)
    tables = [Table(((str(n),),)) for n in range(200)]

    def some(count):
        return [Example(rng.choice(tables), "问", True) for _ in range(count)]

    sets = carve_dev([LabelledSet(n, "verification", "", some(500), query=some(15)) for n in "ab"], 30, seed)
    train, dev, query = ({t for labelled in sets for t in tables_of(labelled.splits[split])} for split in SPLITS)
    assert not (train & dev or train & query or dev & query)
    assert 30 <= min(len(labelled.dev) for labelled in sets) < 40


def test_the_store_keeps_held_out_tables_and_entities_from_the_corpus(tmp_path):
    train, dev, query = (
        Table.from_rows(["名"], [[name], [name]], merges=[(0, 0, 1, 0)], title="茶") for name in "甲乙丙"
    )
    labelled = LabelledSet(
        "qa", "qa", "ours", [Example(train, "问", (0, 0))] * 2, [Example(dev, "问", "乙")], [Example(query)]
    )
    kept = Entity("天坛", (("门票", "15"),), "一座坛", ("旅游",), "b/天坛")
    datasets = [
        Dataset(
            [labelled],
            [SourceTable(t, "a/1") for t in (train, dev, query)],
            held_out_entities=frozenset({"故宫（景点）"}),
        ),
        Dataset(entities=[Entity("故宫", (("门票", "60"),)), kept]),
    ]
    write_datasets(tmp_path / "d", datasets)
    (stored,) = read_sets(tmp_path / "d")
    assert stored == labelled
    assert stored.train[0].table is stored.train[1].table
    assert list(read_training_tables(tmp_path / "d")) == [SourceTable(train, "a/1")]
    assert list(read_entities(tmp_path / "d")) == [kept]
    assert set(read_held_out(tmp_path / "d")) == {dev, query}
    assert held_out_entities(tmp_path / "d") == {"故宫", "故宫（景点）"}
    with pytest.raises(FewtabError, match="2 sets are named 'qa'"):
        write_datasets(tmp_path / "d", [datasets[0]] * 2)


def test_the_further_datasets(shared, tmp_path):
    datasets = load_datasets(DatasetSettings(("kdconv", "crosswoz-db", "retqa"), folder=str(shared / "data")))
    (statements,), _, (questions,) = (dataset.sets for dataset in datasets)
    assert 3 * sum(example.label for example in statements.query) == len(statements.query) > 0
    assert (len(datasets[1].entities), len(datasets[2].tables)) == (2549, 4932)
    assert sum(len(found.table.rows) for found in datasets[2].tables) == 111_023
    assert not set(tables_of(questions.train)) & set(questions.held_out)

    write_datasets(tmp_path / "d", datasets[:2])
    held = {row[0] for table in statements.held_out for row in table.rows}
    assert held & {entity.name for entity in datasets[1].entities}  # KdConv's sights recur in CrossWOZ
    assert not held & {plain_name(entity.name) for entity in read_entities(tmp_path / "d")}
    assert not held & {row[0] for table in tables_of(statements.train) for row in table.rows}
