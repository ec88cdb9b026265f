import json
import random

from fewtab.corpus.record import Entity
from fewtab.tables.table import Table


def athlete(number, **more):
    attributes = {"项目": ("篮球", "足球")[number % 2], "国籍": f"国{number % 5}", "身高": f"{170 + number}cm", **more}
    name = f"选手{number}号"
    return Entity(name, tuple(attributes.items()), f"{name}身高{170 + number}cm。", ("运动员",), f"set/{number}")


def names(records):
    return sorted(row[0] for record in records for row in record.table.rows)


def test_similar_schemas_merge_and_split_by_the_lowest_entropy_column(build):
    film = Entity("一部电影", (("导演", "某人"), ("片长", "90分钟")), source="set/film")
    athletes = [*map(athlete, range(15)), athlete(15, 绰号="小快灵")]
    built = build(entities=[*athletes, film])
    tables = {record.table.section: record for record in built.records}
    assert set(tables) == {"项目：篮球", "项目：足球", ""}
    assert tables[""].table.grid == (("名称", "导演", "片长"), ("一部电影", "某人", "90分钟"))
    football = tables["项目：足球"]
    assert football.table.header == ("名称", "项目", "国籍", "身高")
    assert names([football]) == sorted(entity.name for entity in athletes[1::2])
    assert football.row_texts == tuple(f"{row[0]}身高{row[3]}。" for row in football.table.rows)
    assert (len(football.snippets), football.domains) == (3, ("人物", "体育"))
    assert built.drops == {"sparse column of merged infoboxes": 1}


def test_a_sparse_row_goes(build):
    thin = Entity("无名", (("项目", "篮球"), ("国籍", "国9")), source="set/thin")
    built = build(entities=[*map(athlete, range(8)), thin], min_fill=0.75)
    assert "无名" not in names(built.records)
    assert built.drops == {"sparse row of merged infoboxes": 1}


def test_each_entity_is_in_one_table_whatever_the_order(build):
    athletes = [*map(athlete, range(130)), athlete(7)]
    built = build(entities=athletes, merged_rows=6)
    assert names(built.records) == sorted({entity.name for entity in athletes})
    assert max(len(record.table.rows) for record in built.records) <= 6
    assert built.drops == {"duplicate infobox": 1}
    random.Random(0).shuffle(athletes)
    assert build(entities=athletes, merged_rows=6).records == built.records


def test_held_out_infoboxes_go_before_they_can_hide_in_a_merged_table(build):
    records = [{"name": entity.name, **dict(entity.attributes)} for entity in map(athlete, range(8))]
    records[2]["name"] += "（球员）"
    exact = Table.from_rows([], athlete(0).attributes)
    one_changed = Table.from_rows(["项目", "国籍", "身高"], [["足球", "别国", "171cm"]])
    built = build({"a.json": json.dumps(records)}, held_out=[exact, one_changed], held_out_entities=["选手2号"])
    assert names(built.records) == [f"选手{number}号" for number in range(3, 8)]
    assert built.drops == {"held-out infobox": 3}


def test_local_entities_never_share_a_table_with_a_dataset(build):
    local = [{"name": entity.name, **dict(entity.attributes)} for entity in map(athlete, range(3))]
    built = build({"a.json": json.dumps(local)}, entities=map(athlete, range(3, 5)))
    assert {record.is_local: len(record.table.rows) for record in built.records} == {True: 3, False: 2}
