import sys
from random import Random

import numpy as np
import pytest

from fewtab.errors import FewtabError
from fewtab.fewtpt.encoding import cells, features, layouts, match
from fewtab.fewtpt.encoding.batch import collate
from fewtab.fewtpt.encoding.encoder import CELL_TO_TOKEN
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.packing import pack
from fewtab.tables.table import Table
from fewtab.tables.text import normalize_chars

TEAS = Table.from_rows(["品名", "产地", "价格"], [["龙井", "杭州", "120"], ["毛峰", "黄山", "90"]])


def level(encoded, text):
    """How well the cell with this text matches its best token."""
    node = encoded.first_cell + encoded.cells.texts.index(text)
    return encoded.relations[node, 1 : encoded.first_cell].max() - CELL_TO_TOKEN


def random_table(rng):
    height, width = rng.randint(1, 30), rng.randint(1, 20)
    words = ["", "茶", "3.5万", "2024年5月1日", "USB接口", "—", "很长的说明" * 90, "[SEP]", "𠮷"]
    grid = [[rng.choice(words) for _ in range(width)] for _ in range(height)]
    merges = ()
    if height > 2 and width > 1:
        grid[1][:2] = grid[2][:2] = [grid[1][0]] * 2
        merges = ((1, 0, 2, 1),)
    return Table(tuple(map(tuple, grid)), rng.randint(0, min(2, height)), 0, merges, rng.choice(["", "标题"]))


def test_normalising_keeps_offsets():
    rng = Random(0)
    for _ in range(200):
        text = "".join(chr(rng.choice([rng.randrange(32, 0x3400), rng.randrange(0xFB00, 0xFFEF)])) for _ in range(20))
        assert len(normalize_chars(text)) == len(text)
    assert normalize_chars("“ＮＢＡ”") == '"nba"'


def test_latin_and_rare_cells_are_encoded_differently(encoder_with):
    encoded = encoder_with()(Table.from_rows([], [["USB接口", "LED接口", "“𠮷”字"]]), "接口")
    assert len(set(encoded.tokens.values)) == 3


def test_a_cell_that_spells_a_special_token_stays_text(encoder_with):
    encoder = encoder_with()
    assert encoder.vocabulary.sep not in encoder(Table.from_rows([], [["[SEP]"]]), "问").tokens.values[0]


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("销量是3.5万吗", "35,000", match.SAME_VALUE),
        ("三百件", "300", match.SAME_VALUE),
        ("2024年5月1日那天", "2024-05-01", match.SAME_VALUE),
        ("在1990年之前", "1985年3月", match.ONE_TERM),
        ("超过500", "120", match.ABOVE_VALUE),
        ("黄山毛峰多少", "毛峰", match.WHOLE_CELL),
        ("编号123", "1234", match.BELOW_VALUE),
    ],
)
def test_matches(encoder_with, text, cell, expected):
    assert level(encoder_with()(Table.from_rows([], [[cell, "无关"]]), text), cell) == expected


def test_a_merged_region_is_one_cell_with_neighbours_on_all_its_rows(encoder_with):
    table = Table.from_rows([], [["茶", "龙井"], ["茶", "毛峰"]], merges=[(0, 0, 1, 0)])
    view = encoder_with()(table, "").cells
    assert view.texts == ["茶", "龙井", "毛峰"]
    assert view.directions[cells.JUST_LEFT, :, 0].tolist() == [False, True, True]


@pytest.mark.parametrize("layout", ["separate", "linearised"])
@pytest.mark.parametrize("place", [0, 300, 599])
def test_a_long_table_keeps_the_row_that_is_asked_about(encoder_with, layout, place):
    rows = [["红茶" if row == place else "绿茶", str(row + 1)] for row in range(600)]
    encoded = encoder_with(layout=layout)(Table.from_rows(["品名", "价格"], rows), "红茶多少")
    assert {(0, 1), (place + 1, 1)} <= set(encoded.cells.positions)


def test_a_wide_table_keeps_the_column_that_is_asked_about(encoder_with):
    header = [f"指标{column}" for column in range(499)] + ["海拔"]
    encoded = encoder_with()(Table.from_rows(header, [["1"] * 500] * 50), "海拔是多少")
    assert 499 in encoded.cells.columns


def test_the_papers_layout_writes_name_type_and_value_row_by_row(encoder_with):
    encoder = encoder_with(layout="linearised")
    (sequence,) = encoder(Table.from_rows(["茶", "价"], [["红", "9"], ["绿", "8"]]), "问").layout.sequences
    ids, segments, rows = np.frombuffer(sequence, np.int32).reshape(-1, 3).T
    spelled = "".join(map(encoder.vocabulary.tokenizer.id_to_token, ids))
    assert spelled == "[CLS]问[SEP]茶文本红[SEP]价数字9[SEP]茶文本绿[SEP]价数字8[SEP]"
    assert segments.tolist() == [0] * 3 + [1] * 20
    assert rows.tolist() == [0] * 3 + [1] * 10 + [2] * 10


def test_a_string_is_encoded_once_for_the_whole_batch(encoder_with):
    encoder = encoder_with()
    one = collate([encoder(TEAS, "龙井多少")])
    two = collate([encoder(TEAS, "龙井多少"), encoder(TEAS, "毛峰在哪")])
    assert len(two.sequences.starts) == len(one.sequences.starts) + 1


def test_a_very_long_text_is_refused(encoder_with):
    with pytest.raises(FewtabError, match="limit of 256 tokens"):
        encoder_with()(TEAS, "问" * 600)


@pytest.mark.parametrize("layout", ["separate", "linearised"])
def test_any_table_encodes_within_the_limits(encoder_with, layout):
    rng, encoder = Random(1), encoder_with(layout=layout, cell_tokens=48)
    examples = [encoder(random_table(rng), rng.choice(["", "？", "茶", "3.5万的茶" * 40])) for _ in range(40)]
    for example in examples:
        assert 0 < example.cells.count <= 320
        assert max(map(layouts.length, example.layout.sequences)) <= MAX_TOKENS
        assert np.isfinite(example.features).all()
    batch = collate(examples)
    assert batch.span_tokens.max() < batch.sequences.tokens
    assert batch.columns.lines.unique().tolist() == list(range(len(batch.columns.owners)))


def test_packing_gives_every_item_back():
    rng = Random(2)
    for _ in range(50):
        lengths = [rng.randint(1, 200) for _ in range(rng.randint(1, 30))]
        packing = pack(lengths)
        slots = np.concatenate([group.slots.flatten() for group in packing.groups])
        assert slots[packing.order.numpy()].tolist() == list(range(sum(lengths)))


def test_named_features_say_what_their_names_do(encoder_with):
    encoded = encoder_with()(TEAS, "龙井的价格超过100吗")
    assert len(features.COLUMN) == len(features.NAMES) == encoded.features.shape[1] == 3 + 112

    def cells_with(name):
        column = encoded.features[encoded.first_cell :, features.COLUMN[name]]
        return {text for text, value in zip(encoded.cells.texts, column, strict=True) if value}

    assert cells_with("in_header") == {"品名", "产地", "价格"}
    assert cells_with("is_quoted") == {"龙井", "价格"}
    assert (
        cells_with("is_column_max") == cells_with("text_value_below") == cells_with("headers_recall_is_best") == {"120"}
    )
    assert cells_with("is_column_min") == cells_with("text_value_above") == {"90"}


@pytest.mark.parametrize("height", [2, 600])
def test_half_an_emoji_in_a_cell_or_the_text_is_encoded(encoder_with, height):
    rows = [["绿茶", "1"]] * (height - 1) + [["红\ud83d茶", "2"]]
    encoded = encoder_with()(Table.from_rows(["品名", "价格"], rows), "红\ud83d茶多少")
    assert (height, 1) in encoded.cells.positions


def test_large_tables_do_not_pile_up_in_the_cache(encoder_with):
    encoder, tables = encoder_with(), [Table.from_rows(["品名", "价格"], [["茶", "1"]] * 100_000) for _ in range(3)]
    references = sys.getrefcount(tables[0])
    encoder(tables[0], "茶")
    assert [sys.getrefcount(tables[0])] > [references]
    encoder(tables[1], "茶")
    encoder(tables[2], "茶")
    assert [sys.getrefcount(tables[0])] == [references]
