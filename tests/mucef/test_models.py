import json
import shutil
from dataclasses import replace
from random import Random

import pytest
import torch

from fewtab.baselines.filling.rules import copy_beside_header
from fewtab.datasets.fill.store import read_split
from fewtab.errors import FewtabError
from fewtab.mucef.copier.memory import Memory
from fewtab.mucef.copier.reformatting import respellings, style_of, values_in
from fewtab.mucef.copier.rounds import TEXT_TOKENS, rounds
from fewtab.mucef.fit import fit_mucef, guesses
from fewtab.mucef.model import Checkpoint, MuCeF, architecture_named
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.mucef.thesis import Thesis
from fewtab.mucef.training import train_network
from fewtab.problems.fill import FillExample, exact_match
from fewtab.reports.fill import evaluate
from fewtab.tables.table import Table


@pytest.fixture(scope="module")
def mucef(models):
    return MuCeF.load(models / "mucef")


def asking(header, rows, text):
    table = Table.from_rows(header, rows)
    return FillExample(table, tuple(table.blanks()), text)


def many(cells):
    rows = [[f"茶{n}号", "", ""] for n in range(cells // 2)]
    return asking(
        ["品名", "产地", "价格"], rows, "".join(f"茶{n}号的价格是{1000 + 7 * n}元。" for n in range(cells // 2))
    )


def test_the_copier_beats_the_rule_on_tables_that_it_has_not_seen(models, fill_data, tmp_path):
    scores = evaluate(models / "mucef", fill_data, {}, tmp_path / "report")["corpus"]
    query = read_split(fill_data, "corpus", "query")
    assert scores["exact_match"] > exact_match(query, guesses(copy_beside_header(query)))
    assert scores["exact_of_filled"] > 80
    assert "| perfect | 100.0 |" in (tmp_path / "report/results.md").read_text()


def test_a_copied_value_is_the_sources_own_characters(mucef):
    text = "毛峰的产地是“𠮷”USB山，龙井的价格是-3.5%。"
    filled = mucef.fill([asking(["品名", "产地", "价格"], [["龙井", "杭州", ""], ["毛峰", "", "2%"]], text)])[0]
    copied = [one for one in filled if one.source == "text"]
    assert filled[0].value == "-3.5%"
    assert [one.value for one in copied] == [text[slice(*one.span)] for one in copied]


def test_640_cells_get_640_values_each_from_its_own_rows_sentence(mucef):
    (filled,) = mucef.fill([many(640)])
    assert len(filled) == 640
    assert sum(one.value.rstrip("元") == str(1000 + 7 * n) for n, one in enumerate(filled[1::2])) > 300


def test_rounds_cover_each_cell_once_and_fit_the_encoder(mucef):
    rng, vocabulary = Random(0), mucef.checkpoints["zh"].network.vocabulary
    for _ in range(40):
        width, height = rng.randint(1, 30), rng.randint(1, 8)
        rows = [[rng.choice(["", "", "龙井", "7"]) for _ in range(width)] for _ in range(height)]
        example = asking(
            ["产地"] * width,
            rows,
            "".join(rng.choices(["龙井", "。", "产地", " 7", "长" * 150, "\n"], k=rng.randint(0, 30))),
        )
        plan = rounds(example, vocabulary)
        assert [at for turn in plan for at in turn.slots] == list(range(len(example.missing)))
        for turn in plan:
            assert sum(len(vocabulary.split(example.text[slice(*piece)])[0]) for piece in turn.pieces) <= TEXT_TOKENS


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
        example = asking(rng.choice([grid[0], ()]), grid, "".join(rng.choices(pieces, k=rng.randint(0, 9))))
        examples.append(replace(example, table=replace(example.table, title=rng.choice(pieces))))
    for example, filled in zip(examples, mucef.fill(examples), strict=True):
        assert len(filled) == len(example.missing)
        assert all(0 <= one.confidence <= 1 for one in filled)


def test_too_many_cells_are_refused(mucef):
    with pytest.raises(FewtabError, match="past the limit"):
        mucef.fill([many(20_000)])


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
    assert wanted in [one.text for one in respellings(text, values_in(text), language, [style_of(column)])]


def test_the_memory_keeps_common_values_only_and_leaves_out_the_example_in_hand():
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
    memory = Memory.of(examples)
    assert list(memory.spellings.values()) == ["Won"]
    fresh, taught = (memory.recall(examples[0], "", ["Result"], taught=known)[0].by_header for known in (False, True))
    assert taught["won"] < fresh["won"]


def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(fill_data, tiny_mucef, tmp_path):
    settings = replace(tiny_mucef, zh=replace(tiny_mucef.zh, steps=6), checkpoint_seconds=0)

    def die(step, losses):
        if step == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_mucef(fill_data, tmp_path / "resumed", tmp_path / "state", settings, die)
    steps = []
    fit_mucef(fill_data, tmp_path / "resumed", tmp_path / "state", settings, lambda step, losses: steps.append(step))
    fit_mucef(fill_data, tmp_path / "whole", tmp_path / "other", settings, lambda step, losses: None)
    assert steps == [4, 5, 6]
    resumed, whole = (
        MuCeF.load(tmp_path / name).checkpoints["zh"].network.state_dict() for name in ("resumed", "whole")
    )
    torch.testing.assert_close(resumed, whole, rtol=0, atol=1e-6)


def test_a_damaged_or_newer_folder_is_refused_by_name(models, tmp_path):
    folder = shutil.copytree(models / "mucef", tmp_path / "model")
    (folder / "zh/model.safetensors").write_bytes(b"cut")
    with pytest.raises(FewtabError, match=r"zh: .*damaged"):
        MuCeF.load(folder).fill([many(2)])
    (folder / "manifest.json").write_text(json.dumps({"format": "MuCeF", "version": 99}))
    with pytest.raises(FewtabError, match="needs a newer fewtab"):
        MuCeF.load(folder)


def test_the_thesis_model_learns_a_chain_longer_than_three_and_survives_saving(tiny_backbone, tmp_path):
    table = Table.from_rows(list("甲乙丙丁"), [["红茶", "山", "花", "绿水"]])
    examples = [FillExample.blanking(table, [(1, at) for at in range(count)], "红茶山花绿水") for count in (4, 1)]
    torch.manual_seed(0)
    network = Thesis.start(str(tiny_backbone), 1, "zh", examples)
    train_network(
        network,
        examples,
        EnglishSettings(steps=90, learning_rate=1e-2, backbone_learning_rate=1e-2),
        MucefSettings(bf16=False),
    )
    MuCeF({"zh": Checkpoint(network, "thesis")}).save(tmp_path / "model")
    loaded = MuCeF.load(tmp_path / "model")
    assert guesses(loaded.fill(examples)) == [list(example.values) for example in examples]
    assert len(loaded.fill([many(640)])[0]) == 640


@pytest.mark.parametrize("architecture", ["copier", "thesis"])
def test_both_models_train_and_fill_in_bf16(architecture, fill_data, tiny_backbone, monkeypatch):
    monkeypatch.setattr("fewtab.nn.hardware.has_bf16", lambda kind: True)
    examples = read_split(fill_data, "corpus", "dev")[:2]
    network = architecture_named(architecture).start(str(tiny_backbone), 1, "zh", examples)
    assert train_network(network, examples, EnglishSettings(steps=2), MucefSettings())["loss"] > 0
    assert list(map(len, network.fill(examples))) == [len(example.missing) for example in examples]
