"""The paper's Table 2, for our data."""

from fewtab.datasets.dataset import SPLITS, LabelledSet
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.sampling import SUPPORT_SIZES
from fewtab.problems import TASKS
from fewtab.reports.markdown import markdown_table


def counts(chosen: LabelledSet) -> dict[str, int]:
    """Tables, and the size of each split: in examples, or in questions for selection."""
    return {"tables": len(chosen.tables)} | {
        split: len(TASKS[chosen.task].cases(chosen.splits[split])) for split in SPLITS
    }


def table_2(benchmark: Benchmark) -> str:
    rows = []
    for chosen in benchmark.sets.values():
        task, values = TASKS[chosen.task], SUPPORT_SIZES[chosen.task].shots
        supports = [len(task.cases(benchmark.draw(chosen.name, n, 0))) for n in (values[0], values[-1])]
        by_people = sum(example.origin == "people" for example in chosen.query) / len(chosen.query)
        sizes = [f"{count:,}" for count in counts(chosen).values()]
        shots = f"{{{','.join(map(str, values))}}}"
        support = f"{supports[0]:,} to {supports[1]:,}"
        rows.append([chosen.name, task.title, chosen.source, *sizes, shots, support, f"{by_people:.0%}"])
    header = ["Set", "Task", "Source", "#Table", "Train", "Dev", "Test", "N-shot", "Support", "Test by people"]
    note = "Selection counts questions, the other tasks examples. Support is the true size at the least and most N."
    return f"# Table 2: dataset statistics of the few-shot experiments\n\n{markdown_table(header, rows)}\n\n{note}\n"
