"""What a user of a release does with its stored artifacts, through documented names only.

`pin.py` records these results with the release's code, and `test_release.py` repeats the calls with today's.
"""

import json
from contextlib import nullcontext
from unittest import mock

import fewtab

TASKS = ("qa", "verification", "selection", "schema", "classification", "fill")
TEAS = {
    "title": "茶叶价目",
    "header": ["品名", "产地", "价格"],
    "rows": [["龙井", "杭州", "120"], ["毛峰", "黄山", "90"], ["祁红", "祁门", "70"]],
}
GAPS = TEAS | {"rows": [["龙井", "杭州", "120"], ["毛峰", "黄山", None], ["祁红", None, "70"]]}


def verb_results(artifacts, name):
    """What each verb gives with the model folder `name`, as JSON. In fp32, so that every processor agrees."""
    examples, sheets = artifacts / "examples", artifacts / "sheets"
    with mock.patch("torch.autocast", lambda *_, **__: nullcontext()):
        model = fewtab.load(artifacts / name)
        vectors = model.embed(TEAS, "毛峰的价格")
        results = {
            "ask": [model.ask(TEAS, text) for text in ("毛峰的价格是多少？", "祁红的产地是哪里？")],
            "ask a file": model.ask(sheets / "teas.csv", "龙井的产地是哪里？"),
            "ask a folder": model.ask(sheets, "毛峰的价格是多少？"),
            "verify": [model.verify(TEAS, text) for text in ("毛峰的产地是黄山。", "毛峰的价格是120。")],
            "columns": model.columns(TEAS, "毛峰的价格是多少？"),
            "classify": model.classify(TEAS),
            "search": model.search(sheets, "毛峰的价格", top=2),
            "fill": model.fill(GAPS, "毛峰的价格是90。祁红的产地是祁门。"),
            "embed": {part: getattr(vectors, part).tolist() for part in ("table", "rows", "columns")},
            "predict": {task: model.predict(task, examples / f"{task}.jsonl") for task in TASKS},
            "evaluate": {task: model.evaluate(task, examples / f"{task}.jsonl") for task in TASKS},
        }
    return json.loads(json.dumps(results).replace(f"{artifacts}/", ""))
