"""Questions a second of `ask`, beside transformers' TAPAS of the same depth and width with random weights.

python benchmarks/tapas_speed.py models data/fewtud

Both get one DataFrame and one question at a time, from the QA query set in a shuffled order, and both tokenise.
FewTPT starts with empty caches. TAPAS runs unpadded, and drops rows that do not fit.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import torch
from transformers import TapasConfig, TapasForQuestionAnswering, TapasTokenizer

import fewtab
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtud.benchmark import Benchmark
from fewtab.nn.hardware import autocast, device

Ask = Callable[[pd.DataFrame, str], Any]


def tapas(reader: InferenceModel) -> Ask:
    shape, vocabulary = reader.model.shape, reader.encoder.vocabulary.tokenizer.get_vocab()
    with TemporaryDirectory() as folder:
        tokens = sorted(vocabulary, key=vocabulary.__getitem__)
        Path(folder, "vocab.txt").write_text("\n".join(tokens).replace("[unused1]", "[EMPTY]"), "utf-8")
        tokenizer = TapasTokenizer(str(Path(folder, "vocab.txt")), model_max_length=512)
    config = TapasConfig(
        vocab_size=shape.vocabulary,
        hidden_size=shape.width,
        num_hidden_layers=reader.model.settings.layers,
        num_attention_heads=shape.heads,
        intermediate_size=shape.inner,
    )
    model = TapasForQuestionAnswering(config).to(device()).eval()

    def ask(frame: pd.DataFrame, question: str) -> Any:
        inputs = tokenizer(frame.astype(object), question, truncation=True, return_tensors="pt")
        with torch.inference_mode(), autocast():
            logits = model(**{name: ids.to(device()) for name, ids in inputs.items()}).logits
        return tokenizer.convert_logits_to_predictions(inputs, logits.float().cpu())

    return ask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("--questions", type=int, default=588)
    arguments = parser.parse_args()
    model, query = fewtab.load(arguments.model), list(Benchmark(arguments.benchmark)["qa"].query)
    examples = Random(0).sample(query, min(len(query), arguments.questions))
    asked = [(pd.DataFrame(one.table.grid[1:], columns=one.table.grid[0]), one.text) for one in examples]
    rates = {}
    for name, ask in {"TAPAS": tapas(model.fewtpt), "FewTPT": model.ask}.items():
        ask(pd.DataFrame({"品名": ["龙井"]}), "品名是什么")
        start = time.perf_counter()
        for frame, question in asked:
            ask(frame, question)
        rates[name] = len(asked) / (time.perf_counter() - start)
        print(f"{name}: {rates[name]:.1f} questions/s")
    print(f"{rates['FewTPT'] / rates['TAPAS']:.1f}x")


if __name__ == "__main__":
    main()
