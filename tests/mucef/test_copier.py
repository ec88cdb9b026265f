"""The copier, and the MuCeF folder that holds it."""

import json
import shutil
import tracemalloc
from dataclasses import replace
from random import Random

import pytest

from fewtab.baselines.filling.rules import copy_beside_header
from fewtab.datasets.fill.store import read_split
from fewtab.errors import FewtabError
from fewtab.mucef.copier.chunks import TEXT_TOKENS, split_into_chunks
from fewtab.mucef.copier.memory import ValueMemory
from fewtab.mucef.copier.reformatting import reformat, style_of, values_in
from fewtab.mucef.copier.words import value_key, words
from fewtab.mucef.model import MuCeF
from fewtab.problems.fill import FillExample, exact_match, guesses
from fewtab.reports.fill import evaluate
from fewtab.tables.table import Table


@pytest.fixture(scope="module")
def mucef(models):
    return MuCeF.load(models / "mucef")


def example_of(header, rows, text):
    table = Table.from_rows(header, rows)
    return FillExample(table, tuple(table.blanks()), text)


def tea_prices(cells):
    rows = [[f"茶{n}号", "", ""] for n in range(cells // 2)]
    return example_of(
        ["品名", "产地", "价格"], rows, "".join(f"茶{n}号的价格是{1000 + 7 * n}元。" for n in range(cells // 2))
    )


def test_the_copier_beats_the_rule_on_tables_that_it_has_not_seen(models, fill_data, tmp_path):
    scores = evaluate(models / "mucef", fill_data, {}, tmp_path / "report")["corpus"]
    query = read_split(fill_data, "corpus", "query")
    assert scores["exact_match"] > exact_match(query, guesses(copy_beside_header(query)))
    assert scores["exact_of_filled"] > 80
    assert "| perfect | 100.0 |" in (tmp_path / "report/results.md").read_text()


def test_a_copied_value_is_a_span_of_the_text(mucef):
    text = "毛峰的产地是“𠮷”USB山，龙井的价格是-3.5%。"
    filled = mucef.fill([example_of(["品名", "产地", "价格"], [["龙井", "杭州", ""], ["毛峰", "", "2%"]], text)])[0]
    copied = [cell for cell in filled if cell.source == "text"]
    assert filled[0].value == "-3.5%"
    assert [cell.value for cell in copied] == [text[slice(*cell.span)] for cell in copied]


def test_640_cells_get_640_values_each_from_the_sentence_about_its_row(mucef):
    (filled,) = mucef.fill([tea_prices(640)])
    assert len(filled) == 640
    assert sum(cell.value.rstrip("元") == str(1000 + 7 * n) for n, cell in enumerate(filled[1::2])) > 300


def test_chunks_cover_each_cell_once_and_fit_the_encoder(mucef):
    rng, vocabulary = Random(0), mucef.checkpoints["zh"].network.vocabulary
    for _ in range(40):
        width, height = rng.randint(1, 30), rng.randint(1, 8)
        rows = [[rng.choice(["", "", "龙井", "7"]) for _ in range(width)] for _ in range(height)]
        example = example_of(
            ["产地"] * width,
            rows,
            "".join(rng.choices(["龙井", "。", "产地", " 7", "长" * 150, "\n"], k=rng.randint(0, 30))),
        )
        chunks = split_into_chunks(example, vocabulary)
        assert [slot for chunk in chunks for slot in chunk.slots] == list(range(len(example.missing)))
        for chunk in chunks:
            assert sum(len(vocabulary.split(example.text[slice(*piece)])[0]) for piece in chunk.pieces) <= TEXT_TOKENS


def test_odd_tables_and_texts_still_get_one_value_a_cell(mucef):
    rng = Random(1)
    pieces = [
        "",
        "",
        " ",
        "—",
        "（",
        "0",
        "1e400",
        "2024年",
        "茶",
        "½",
        "ﬁ",
        "\u200b",
        "[SEP]",
        "٣",
        "x" * 700,
        "。",
        "𠮷",
        "é́",
    ]
    examples = []
    for _ in range(150):
        width = rng.randint(1, 4)
        grid = [[rng.choice(pieces) for _ in range(width)] for _ in range(rng.randint(1, 4))]
        example = example_of(rng.choice([grid[0], ()]), grid, "".join(rng.choices(pieces, k=rng.randint(0, 9))))
        examples.append(replace(example, table=replace(example.table, title=rng.choice(pieces))))
    for example, filled in zip(examples, mucef.fill(examples), strict=True):
        assert len(filled) == len(example.missing)
        assert all(0 <= cell.confidence <= 1 for cell in filled)


def test_too_many_cells_are_refused(mucef):
    with pytest.raises(FewtabError, match="past the limit"):
        mucef.fill([tea_prices(20_000)])


@pytest.mark.parametrize(
    ("text", "column", "language", "wanted"),
    [
        ("于2024年5月1日上市", ["2023/01/09"], "zh", "2024/05/01"),
        ("卖了3.5万", ["12000"], "zh", "35000"),
        ("共35000人", ["1.2万"], "zh", "3.5万"),
        ("每斤90", ["120元"], "zh", "90元"),
        ("on 25th July 2009", [], "en", "July 25, 2009"),
        ("in twenty-fifth place", [], "en", "25th"),
        ("from 1986 to 1989", [], "en", "1986–89"),
    ],
)
def test_values_are_offered_as_the_column_writes_them(text, column, language, wanted):
    assert wanted in [cell.text for cell in reformat(text, values_in(text), language, [style_of(column)])]


def test_the_memory_keeps_common_values_only_and_leaves_out_the_training_example():
    def result(page, value):
        return FillExample.blanking(
            Table.from_rows(["Result"], [[value]], title=page), [(1, 0)], f"{page} took the prize."
        )

    examples = [
        result("a", "Won"),
        result("b", "Won"),
        result("c", "Won"),
        result("d", "Private"),
        result("e", "Private"),
    ]
    memory = ValueMemory.from_examples(examples)
    assert list(memory.spellings.values()) == ["Won"]
    whole, without = (memory.recall("", ["Result"], leave_out)[0].by_header for leave_out in (None, examples[0]))
    assert without["won"] < whole["won"]


@pytest.mark.parametrize(
    ("value", "text", "rewarded"),
    [
        ("35", "甲的价格是3.5，乙的是35。", {"35"}),
        ("3.5", "甲的价格是3.5，乙的是35。", {"3.5"}),
        ("35", "价格是3.5。", set()),
        ("-5", "白天是5度，夜里是-5度。", {"-5"}),
        ("5", "夜里是-5度。", set()),
        ("10元", "每斤5元-10元。", {"10元"}),
        ("5830", "共5,830人。", {"5,830"}),
    ],
)
def test_training_rewards_only_candidates_with_the_true_numbers_point_and_sign(mucef, value, text, rewarded):
    network = mucef.checkpoints["zh"].network
    (inputs,) = network.training_batch([FillExample.blanking(Table.from_rows(["数值"], [[value]]), [(1, 0)], text)])
    assert {inputs.candidates.filled(i, 0, 0).value for i in inputs.targets[0].nonzero()[0]} == rewarded
    assert inputs.exact[0] == bool(rewarded)


def test_two_numbers_share_a_value_key_only_if_they_are_equal():
    rng = Random(0)
    for _ in range(2000):
        first, second = (rng.choice([1, -1]) * rng.randint(1, 12) * 10 ** rng.randint(0, 4) / 100 for _ in range(2))
        assert (value_key(f"{first:g}") == value_key(f"{second:,g}")) == (first == second)


def test_the_word_cache_stays_under_its_limit():
    tracemalloc.start()
    for i in range(10):
        words(f"{i}" + "龙井产自杭州" * 3400)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 48 << 20


def test_a_damaged_or_newer_folder_is_refused_by_name(models, tmp_path):
    folder = shutil.copytree(models / "mucef", tmp_path / "model")
    (folder / "zh/model.safetensors").write_bytes(b"cut")
    with pytest.raises(FewtabError, match=r"zh: .*damaged"):
        MuCeF.load(folder).fill([tea_prices(2)])
    (folder / "manifest.json").write_text(json.dumps({"format": "MuCeF", "version": 99}))
    with pytest.raises(FewtabError, match="needs a newer fewtab"):
        MuCeF.load(folder)
