"""A short check that a pre-trained T5 learns to write questions: python benchmarks/question_writer.py DATA

FeTaQA stands in for reading-comprehension data: its answer sentence is the passage, and a highlighted cell the answer.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path

from fewtab.authoring.reading_data import read_reading_data
from fewtab.authoring.settings import WriterSettings
from fewtab.authoring.writer import QuestionWriter, train_writer


def as_reading_data(line: str) -> str:
    example = json.loads(line)
    cells = [example["table_array"][row][column] for row, column in example["highlighted_cell_ids"]]
    return json.dumps({"context": example["answer"], "question": example["question"], "answers": cells})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checkpoint", default="google/flan-t5-small")
    arguments = parser.parse_args()
    settings = WriterSettings(arguments.checkpoint, epochs=0.25, batch_size=8, max_tokens=64)
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch, "data.jsonl"), Path(scratch, "writer")
        with gzip.open(arguments.data / "en/fetaqa/fetaQA-v1_dev.jsonl.gz", "rt", encoding="utf-8") as lines:
            data.write_text("\n".join(map(as_reading_data, lines)))
        for name, value in train_writer([data], out, settings).items():
            print(f"{name:20}{value:.4g}")
        prompts = [example.prompt for example in read_reading_data(data)[-4:]]
        for prompt, question in zip(prompts, QuestionWriter.load(out).write(prompts), strict=True):
            print(f"\n{prompt.passage}\n{prompt.answer} -> {question}")


if __name__ == "__main__":
    main()
