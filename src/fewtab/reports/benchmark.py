"""The sizes of FewTUD's sets: the paper's Table 2, for our data."""

from fewtab.datasets.dataset import SPLITS, LabelledSet
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.sampling import SUPPORT_SIZES
from fewtab.problems import TASKS
from fewtab.reports.markdown import markdown_table


def counts(dataset: LabelledSet) -> dict[str, int]:
    """Tables, and the size of each split: in examples, or in questions for selection."""
    sizes = {split: len(TASKS[dataset.task].cases(dataset.splits[split])) for split in SPLITS}
    return {"tables": len(dataset.tables)} | sizes


def table_2(benchmark: Benchmark) -> str:
    rows = []
    for dataset in benchmark.sets.values():
        task, shot_values = TASKS[dataset.task], SUPPORT_SIZES[dataset.task].shots
        supports = [len(task.cases(benchmark.draw(dataset.name, n, 0))) for n in (shot_values[0], shot_values[-1])]
        by_people = sum(example.origin == "people" for example in dataset.query) / len(dataset.query)
        sizes = [f"{count:,}" for count in counts(dataset).values()]
        shots = f"{{{','.join(map(str, shot_values))}}}"
        support = f"{supports[0]:,} to {supports[1]:,}"
        rows.append([dataset.name, task.title, dataset.source, *sizes, shots, support, f"{by_people:.0%}"])
    header = ["Set", "Task", "Source", "#Table", "Train", "Dev", "Test", "N-shot", "Support", "Test by people"]
    note = "Selection counts questions, the other tasks examples. Support is the true size at the least and most N."
    return f"# Table 2: dataset statistics of the few-shot experiments\n\n{markdown_table(header, rows)}\n\n{note}\n"
