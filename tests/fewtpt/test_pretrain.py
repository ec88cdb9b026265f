import multiprocessing
import pickle
import time
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from fewtab.corpus import store
from fewtab.corpus.record import Record
from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.pretrain import prepare, pretrain
from fewtab.fewtpt.settings import AdaptSettings, EncodingSettings
from fewtab.fewtpt.storage import load_model
from fewtab.fewtpt.stream import RecordStream
from fewtab.nn import hardware
from fewtab.problems import tasks_of
from fewtab.problems.example import Example
from fewtab.tables.table import Table


def run(corpus, folder, settings):
    """The weights, and the losses by logged step."""
    curve = {}
    pretrain(corpus, folder / "model", folder / "checkpoints", settings, curve.__setitem__)
    return load_file(folder / "model" / "model.safetensors"), curve


def stall_at_step_5(step, losses):
    time.sleep(600 * (step == 5))


def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(corpus, tiny, tmp_path):
    settings = replace(tiny, steps=10, frozen_layers=1, dropout=0.1, checkpoint_seconds=0)
    arguments = (corpus, tmp_path / "model", tmp_path / "checkpoints", settings, stall_at_step_5)
    process = multiprocessing.get_context("spawn").Process(target=pretrain, args=arguments)
    process.start()
    while process.is_alive() and not (tmp_path / "checkpoints" / "checkpoint.safetensors").exists():
        time.sleep(0.02)
    process.kill()
    process.join()
    assert not (tmp_path / "model").exists()
    resumed, curve = run(corpus, tmp_path, settings)
    assert min(curve) > 1
    torch.testing.assert_close(resumed, run(corpus, tmp_path / "unbroken", settings)[0], rtol=0, atol=0)


def test_two_processes_match_one_at_the_same_global_batch(corpus, tiny, tmp_path):
    settings = replace(tiny, steps=4, batches_per_step=2, frozen_layers=1, dropout=0.1, learning_rate=1e-3)
    one, _ = run(corpus, tmp_path / "one", settings)
    two, curve = run(corpus, tmp_path / "two", replace(settings, processes=2))
    assert list(curve) == [1, 2, 3, 4]
    # Adam turns the rounding noise in a gradient that should be zero, such as a key's bias, into a whole step.
    close = torch.cat([((one[name] - two[name]).abs() < 1e-5).flatten() for name in one if name != "idf"])
    assert close.float().mean() > 0.999


def test_the_papers_model_learns_its_objectives_and_then_every_task(corpus, tiny, tmp_path):
    encoding = EncodingSettings(layout="linearised", match_features=False)
    paper = replace(
        tiny,
        model=replace(tiny.model, cell_layers=0, encoding=encoding),
        objectives=("mlm", "rrp", "crp"),
        epochs=2,
        tables_per_batch=4,
        frozen_layers=0,
        backbone_learning_rate=5e-3,
    )
    _, curve = run(corpus, tmp_path, paper)
    assert max(curve) == 2 * store.describe(corpus)["records"] / 4
    assert set(curve[1]) == {"mlm_text", "mlm_names", "mlm_cells", "rrp", "crp", "loss"}
    assert curve[max(curve)]["loss"] < 0.8 * curve[1]["loss"]

    table = Table.from_rows(["品名", "产地"], [["龙井", "杭州"], ["毛峰", "黄山"]])
    labels = {"qa": (1, 1), "verification": True, "selection": True, "schema": ("产地",), "classification": ("茶",)}
    support = {
        task: [Example(table, "" if task == "classification" else "毛峰", label)] for task, label in labels.items()
    }
    full = AdaptSettings(frozen_layers=0, min_steps=40, max_steps=40, batch_size=5, learning_rate=0.02)
    adapted = adapt(load_model(tmp_path / "model"), support, ["茶", "酒"], full, 0)
    assert {task: adapted.predict(task, examples)[0].label for task, examples in support.items()} == labels


@pytest.fixture
def uneven(tmp_path, monkeypatch):
    """Several shards, in which one header is far the commonest and a third of the tables are local."""
    monkeypatch.setattr(store, "SHARD_RECORDS", 25)
    headers = [["常见"] if number % 10 else [f"少见{number}"] for number in range(90)]
    sources = ["file:page", "set/a", "set/b"] * 30
    store.write_corpus(
        tmp_path / "tpc",
        map(Record, map(str, range(90)), [Table.from_rows(h, [["1"]]) for h in headers], sources),
    )
    return tmp_path / "tpc"


def take(stream, positions):
    return [records[index] for records, index in map(stream.locate, positions)]


def test_the_stream_gives_each_record_once_a_pass_from_any_position(uneven):
    first, second = take(RecordStream(uneven, 0), range(90)), take(RecordStream(uneven, 0), range(90, 180))
    assert len({record.id for record in first}) == len({record.id for record in second}) == 90
    assert first != second
    assert take(RecordStream(uneven, 0), [131, 7]) == [second[41], first[7]]


def test_the_stream_can_leave_out_local_pages_and_favour_rare_headers(uneven):
    assert not any(record.is_local for record in take(RecordStream(uneven, 0, local_pages=False), range(120)))
    drawn = take(RecordStream(uneven, 0, balance=1), range(90))
    assert sum(record.table.header != ("常见",) for record in drawn) > 40


def test_bf16_gives_nearly_the_losses_of_fp32(corpus, tiny, tmp_path, monkeypatch):
    settings = replace(tiny, steps=3, frozen_layers=1)
    _, exact = run(corpus, tmp_path / "fp32", settings)
    monkeypatch.setattr(hardware, "has_bf16", lambda kind: True)  # emulated, if this machine has none
    _, rounded = run(corpus, tmp_path / "bf16", replace(settings, bf16=True))
    assert rounded[3] != exact[3]
    assert rounded[3]["loss"] == pytest.approx(exact[3]["loss"], rel=0.03)
    adapted = adapt(load_model(tmp_path / "bf16" / "model"), {"classification": []}, ["茶", "酒"], AdaptSettings(), 0)
    for task in tasks_of("FewTPT"):
        (prediction,) = adapted.predict(task, [Example(Table.from_rows(["茶"], [["龙井"]]), "茶")])
        assert 0 <= prediction.confidence <= 1


def test_batches_built_by_workers_give_the_same_weights(corpus, tiny, tmp_path):
    settings = replace(tiny, steps=4)
    alone, _ = run(corpus, tmp_path / "alone", settings)
    helped, _ = run(corpus, tmp_path / "helped", replace(settings, workers=2))
    torch.testing.assert_close(helped, alone)


def test_workers_are_sent_no_weights(corpus, tiny):
    _, batches = prepare(corpus, tiny)
    batches(0)
    assert b"torch._utils" not in pickle.dumps(batches)  # the module that rebuilds a pickled tensor
