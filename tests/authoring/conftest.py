import json
from dataclasses import replace

import openpyxl
import pytest

from fewtab.authoring.sheet import COLUMNS
from fewtab.corpus.record import Record
from fewtab.corpus.store import write_corpus
from fewtab.synthesis.sample import labelled_sample


@pytest.fixture(scope="session")
def sample():
    return labelled_sample(7, 60)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory, sample):
    """Ten tables for pre-training; set aside, ten from a dataset and forty from the user's pages."""
    folder = tmp_path_factory.mktemp("authoring") / "tpc"
    records = [Record(each.id, each.table, f"file:{each.id}", snippets=(each.statements[0][0],)) for each in sample]
    write_corpus(folder, records[:10], [*(replace(each, source="im-tqa/1") for each in records[10:20]), *records[20:]])
    return folder


@pytest.fixture(scope="session")
def reviewed():
    """Saves a reviewer's copy of a sheet. `review` gets each candidate's number and row, and returns cells to set."""

    def save(sheet, path, review):
        book = openpyxl.load_workbook(sheet)
        rows = [row for row in book.active.iter_rows(min_row=2, max_col=len(COLUMNS)) if row[0].value]
        for number, row in enumerate(rows):
            cells = dict(zip(COLUMNS, row, strict=True))
            for name, value in review(number, {name: cell.value for name, cell in cells.items()}).items():
                cells[name].value = value
        book.save(path)
        return path

    return save


@pytest.fixture(scope="session")
def reading_file(tmp_path_factory, sample):
    """Generated reading-comprehension data in SQuAD's format."""
    paragraphs = [
        {
            "context": f"{each.table.header[0]}: {each.table.rows[row][0]}, {name}: {answer}.",
            "qas": [{"question": f"请问{name}是什么？", "answers": [{"text": answer}]}],
        }
        for each in sample
        for _, (row, column) in each.questions
        for name, answer in [(each.table.header[column], each.table.rows[row][column])]
    ]
    path = tmp_path_factory.mktemp("reading") / "train.json"
    path.write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    return path


@pytest.fixture(scope="session")
def make_t5(tmp_path_factory):
    """Saves a random one-layer T5 whose vocabulary is the characters of a text."""
    import torch
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    def save(text):
        folder = tmp_path_factory.mktemp("t5")
        pieces = ["<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(text.split())))]
        T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0).save_pretrained(folder)
        config = T5Config(
            vocab_size=len(pieces), d_model=32, d_kv=8, d_ff=32, num_layers=1, num_heads=2, decoder_start_token_id=0
        )
        with torch.random.fork_rng():
            torch.manual_seed(0)
            T5ForConditionalGeneration(config).save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def tiny_t5(make_t5, sample):
    return make_t5(f"{sample} answer: context: 请问是什么？")
