"""Writes version 1 of every stored format, from generated data and a tiny random backbone, with `expected.json`.

It needs the code of commit 1155a49, and never runs on a later one: `python pin.py v1` in that commit's environment.
"""

import json
import os
import string
import sys
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from calls import GAPS, TASKS, TEAS, verb_results
from fewtab.datasets.sample import labelled_sample
from fewtab.fewtud.examples_file import write_examples
from fewtab.mucef.data.building import build_fill_sets
from fewtab.mucef.data.store import read_fill_sets, write_fill_sets
from fewtab.mucef.fit import fit_mucef
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

import fewtab
from fewtab.baselines.lexical import LexicalLearner
from fewtab.corpus.alignment import relevance
from fewtab.corpus.record import Record
from fewtab.corpus.store import read_corpus, write_corpus
from fewtab.datasets.loading import load_datasets
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.store import read_sets, write_datasets
from fewtab.fewtpt.fit import fit_heads
from fewtab.fewtpt.pretrain import pretrain
from fewtab.fewtpt.settings import FitSettings, ModelSettings, PretrainSettings
from fewtab.fewtud import grid
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.building import build_sets
from fewtab.fewtud.settings import BenchmarkSettings, GridSettings
from fewtab.mucef.settings import ChineseSettings, FillDataSettings, MucefSettings
from fewtab.tables.files import to_json

out = Path(sys.argv[1]).resolve()
scratch = TemporaryDirectory()
os.chdir(scratch.name)
os.environ["XDG_CACHE_HOME"] = scratch.name


def ignore(step, losses):
    pass


def summary(examples):
    """How many, and the first two."""
    return {"count": len(examples), "first": [[e.table.rows, e.text, e.label] for e in examples[:2]]}


records = []
for sample in labelled_sample(seed=7, tables=96):
    snippets = tuple(text for text, holds in sample.statements if holds)
    record = Record(sample.id, sample.table, f"site/{sample.id}", (), snippets, *relevance(sample.table, snippets))
    records.append(replace(record, domains=sample.domains))
write_corpus(out / "tpc", records[:64], records[64:])
write_datasets(out / "datasets", load_datasets(DatasetSettings(names=("sample",), sample_tables=64)))
write_benchmark(out / "fewtud", build_sets(out / "datasets", out / "tpc", BenchmarkSettings(dev_examples=20)))
fill_settings = FillDataSettings(english=(), generated_chinese=150)
write_fill_sets(out / "fill", build_fill_sets(out / "tpc", DatasetSettings(), fill_settings), sample=True)
benchmark, fill_sets = Benchmark(out / "fewtud"), read_fill_sets(out / "fill")

runs = grid.plan(benchmark, {"lexical": "lexical"}, GridSettings(draws=1, sets=("qa", "schema"), shots=(0, 1)))
grid.write_results(out / "grid", list(grid.execute(runs, benchmark, LexicalLearner, Path("finished"))))

text = repr([records, TEAS, benchmark["qa"].train, benchmark["schema"].train, benchmark["verification"].train])
plain = string.ascii_lowercase + string.digits
special = ["[PAD]", *(f"[unused{n}]" for n in range(1, 100)), "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
chinese = sorted(character for character in set(text) if not character.isascii())
tokens = [*special, *plain, *string.punctuation, *chinese, *(f"##{character}" for character in plain)]
BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}, do_lower_case=False).save_pretrained("backbone")
torch.manual_seed(0)
shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
BertForMaskedLM(BertConfig(vocab_size=len(tokens), **shape)).save_pretrained("backbone")

model = ModelSettings(backbone="backbone", layers=1, width=16, cell_layers=1)
settings = PretrainSettings(model=model, steps=150, tables_per_batch=2, frozen_layers=1, learning_rate=8e-3, bf16=False)
pretrain(out / "tpc", Path("pretrained"), Path("checkpoints"), settings, ignore)
fit_heads(Path("pretrained"), out / "fewtud", out / "models/fewtpt", FitSettings(max_steps=30, batch_size=8), ignore)
copier = ChineseSettings("backbone", layers=1, steps=120, batch_size=4, learning_rate=4e-3)
fit_mucef(out / "fill", out / "models/mucef", Path("state"), MucefSettings(zh=copier, bf16=False), ignore)

(out / "examples").mkdir()
for task in TASKS[:-1]:
    write_examples(out / "examples" / f"{task}.jsonl", benchmark[task].query[:6])
notes = ("毛峰的价格是90。祁红的产地是祁门。", "祁红产自祁门，毛峰卖90。")
lines = (json.dumps({"table": GAPS, "text": note, "label": ["90", "祁门"]}, ensure_ascii=False) for note in notes)
(out / "examples/fill.jsonl").write_text("\n".join(lines) + "\n")
(out / "sheets").mkdir()
for name, table in {"teas": TEAS, "first": to_json(records[0].table), "second": to_json(records[1].table)}.items():
    (out / "sheets" / f"{name}.csv").write_text("".join(",".join(r) + "\n" for r in [table["header"], *table["rows"]]))

# With labels of the user's own, the fine-tuned model is the one that is kept.
relabelled = [
    replace(e, label=("甲" if "价" in "".join(e.table.header) else "乙",)) for e in benchmark["classification"].train
]
write_examples(Path("labels.jsonl"), relabelled)
assert fewtab.load(out / "models").finetune("classification", "labels.jsonl", out / "tuned")["kept"] == "finetuned"

corpus_fields = ("id", "source", "column_types", "snippets", "row_relevance", "column_relevance", "domains")
corpus = list(read_corpus(out / "tpc"))
expected = {
    "corpus": {
        "ids": [record.id for record in corpus],
        "first": {name: getattr(corpus[0], name) for name in corpus_fields} | {"rows": corpus[0].table.rows},
    },
    "datasets": {
        s.name: {split: summary(s.split(split)) for split in ("train", "query")} for s in read_sets(out / "datasets")
    },
    "benchmark": {
        name: {"query": summary(s.query), "draw": summary(s.draw(1, 3))} for name, s in benchmark.sets.items()
    },
    "grid": [asdict(result) | {"mistakes": len(result.mistakes)} for result in grid.read_results(out / "grid")],
    "fill": {
        s.name: {
            split: [len(e), [[x.table.rows, x.missing, x.text, x.values] for x in e[:2]]]
            for split, e in s.splits.items()
        }
        for s in fill_sets
    },
    "verbs": {name: verb_results(out, name) for name in ("models", "tuned")},
}
(out / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")
