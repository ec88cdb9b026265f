import json

import pytest

from fewtab.authoring.reading_data import AROUND_ANSWER, Prompt, ReadingExample, read_reading_data
from fewtab.errors import FewtabError

PASSAGE, QUESTION = "云岚桥建于1987年，全长420米。", "云岚桥是哪年建的？"
SQUAD = {
    "version": "2",
    "data": [
        {
            "title": "桥",
            "paragraphs": [
                {
                    "context": PASSAGE,
                    "qas": [
                        {"question": QUESTION, "answers": [{"text": "1987", "answer_start": 5}]},
                        {"question": "谁设计的？", "answers": [], "is_impossible": True},
                    ],
                }
            ],
        }
    ],
}
CMRC = [{"context_id": "1", "context_text": PASSAGE, "qas": [{"query_text": QUESTION, "answers": [1987]}]}]
DUREADER = {
    "question": QUESTION,
    "answers": ["大概是八十年代"],
    "fake_answers": ["1987"],
    "documents": [{"paragraphs": ["无关的话。", PASSAGE]}],
}
FLAT = {"context": PASSAGE, "question": QUESTION, "answers": {"text": ["1987"], "answer_start": [-1]}}


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "data.json"
    path.write_text(text, encoding=encoding)
    return read_reading_data(path)


@pytest.mark.parametrize("document", [SQUAD, CMRC, DUREADER, FLAT])
def test_each_format_as_one_document_or_as_lines(tmp_path, document):
    expected = [ReadingExample(Prompt("1987", PASSAGE), QUESTION)]
    line = json.dumps(document, ensure_ascii=False)
    assert read(tmp_path, json.dumps(document, indent=2), "utf-8-sig") == expected
    assert read(tmp_path, f"\n{line}\r\n\n{line}") == expected * 2


def test_the_passage_is_cut_around_the_stated_answer(tmp_path):
    passage = "茶" + "一" * 500 + "绿茶" + "二" * 500
    document = {"context": passage, "question": "什么？", "answers": [{"text": "茶", "answer_start": 502}]}
    [example] = read(tmp_path, json.dumps(document))
    assert example.prompt.passage == "一" * (AROUND_ANSWER - 1) + "绿茶" + "二" * AROUND_ANSWER


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "JSON"),
        (json.dumps(FLAT) + "\n{", "line 2"),
        ('{"rows": []}', "not in the SQuAD"),
        ('["text"]', "not in the SQuAD"),
        (json.dumps(FLAT | {"answers": ["不在文中"]}), "no question has an answer"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, text, cause):
    with pytest.raises(FewtabError, match=rf"data\.json.*{cause}"):
        read(tmp_path, text)
