"""Writes a model's card in Markdown, from its manifest."""

import json
from collections.abc import Mapping
from typing import Any

from fewtab.nn.card import ModelCard
from fewtab.problems import tasks_of
from fewtab.reports.markdown import markdown_table
from fewtab.tables.language import NAMES

ABOUT = {
    "FewTPT": "Answers questions about tables, verifies statements, ranks and classifies tables, and finds columns.",
    "MuCeF": "Fills a table's missing cells from a text, with a confidence and a source for each value.",
}
_LIMITS = {
    "FewTPT": "An answer is one cell: it does not add or count. Verification is weak where it needs reasoning.",
    "MuCeF": "It copies, reformats or recalls a value, and computes none. Without a mention, it can only guess.",
}
_MEANINGLESS = "**This model learned from generated examples only, as in the demo. Its scores mean nothing.**"


def model_card(manifest: Mapping[str, Any]) -> str:
    name, card = manifest["format"], ModelCard.from_json(manifest["card"])
    tasks = ["ask"] * (name == "FewTPT") + tasks_of(name)
    scores = markdown_table(["on dev data", "percent"], ([key, f"{value:.1f}"] for key, value in card.dev.items()))
    settings = json.dumps(card.settings, indent=2)
    parts = [
        f"# {name}",
        ABOUT[name],
        _MEANINGLESS if card.generated_labels_only else "",
        f"It reads {' and '.join(NAMES[language] for language in card.languages)}. {_LIMITS[name]}",
        f"A request has `task` ({', '.join(tasks)}), `text`, and a `table` inline as `header` and `rows`.",
        f"## Data\n\n{', '.join(card.data)}. The terms of those datasets and of the backbone apply to the weights.",
        f"## Scores\n\nDev data also set the confidences and thresholds.\n\n{scores}",
        f"## Settings\n\n```json\n{settings}\n```",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
