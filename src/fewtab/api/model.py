"""A loaded model folder, and its verbs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, wraps
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import Any, Concatenate, cast

import numpy as np

from fewtab.api.arithmetic import needs_arithmetic
from fewtab.api.embeddings import Embeddings, embed
from fewtab.api.filling import filled_frame, write_record
from fewtab.api.finetuning import finetune
from fewtab.api.folders import find_models
from fewtab.api.index import best_tables
from fewtab.api.tasks import Filling, Record, TaskModel, Understanding, known_task
from fewtab.artifacts import read_json
from fewtab.errors import FewtabError
from fewtab.fewtpt.inference import InferenceModel
from fewtab.mucef.model import MuCeF
from fewtab.problems.example import Example, TaskName
from fewtab.problems.examples_file import parse_example
from fewtab.problems.fill import CellFilling, FillExample, missing_cells
from fewtab.problems.selection import CANDIDATES
from fewtab.tables.editing import fill_output, fillable
from fewtab.tables.files import from_frame, from_json, read_table
from fewtab.tables.files.reader import naming, read_text
from fewtab.tables.table import Table

type File = str | PathLike[str]
_ASKED_TABLES = 3  # of a folder, for one question
_KEPT_TABLES = 8


def _one_at_a_time[**Arguments, Result](
    verb: Callable[Concatenate[Model, Arguments], Result],
) -> Callable[Concatenate[Model, Arguments], Result]:
    """A server's threads share the models' caches."""

    @wraps(verb)
    def locked(model: Model, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with model.lock:
            return verb(model, *arguments, **options)

    return locked


def _no_answer(reason: str) -> Record:
    return {"prediction": None, "cell": None, "confidence": 0.0, "reason": reason}


class Model:
    def __init__(self, folder: File) -> None:
        self.folder, self.lock = Path(folder), RLock()
        self.on_finetune: Callable[[Record, Path], None] | None = None
        self.models = {kind: place.resolve() for kind, place in find_models(self.folder).items()}
        self._files: dict[tuple[Any, ...], Table] = {}

    @property
    def cards(self) -> dict[str, Record]:
        """How each model was made, and its dev scores."""
        return {kind: read_json(place / "manifest.json").get("card", {}) for kind, place in self.models.items()}

    @cached_property
    def reader(self) -> InferenceModel:
        return InferenceModel.load(self._place("FewTPT"))

    @cached_property
    def filler(self) -> MuCeF:
        return MuCeF.load(self._place("MuCeF"))

    @_one_at_a_time
    def table(self, source: Any, sheet: str | None = None) -> Table:
        """From a path, a DataFrame or `{"header", "rows"}`. Any verb takes the result, and is then quicker."""
        if isinstance(source, Table):
            return source
        if not isinstance(source, str | PathLike):
            return from_frame(source) if hasattr(source, "columns") else from_json(source)
        path = Path(source)
        stat = path.stat() if path.is_file() else None
        key = (path, sheet, stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        self._files[key] = self._files.pop(key) if key in self._files else read_table(path, sheet)
        if len(self._files) > _KEPT_TABLES:
            del self._files[next(iter(self._files))]
        return self._files[key]

    @_one_at_a_time
    def ask(self, table: Any, question: str, *, sheet: str | None = None) -> Record:
        """The cell that answers the question, in a table or a folder of them. With none, `prediction` is None."""
        if isinstance(table, str | PathLike) and Path(table).is_dir():
            return self._ask_folder(Path(table), question)
        (answer,) = self._answers([self._example("qa", table, question, sheet)])
        if hasattr(table, "columns") and answer["cell"]:
            answer["row"] = table.index[answer["cell"][0] :][:1].tolist()[0]
        return answer

    @_one_at_a_time
    def verify(self, table: Any, statement: str, *, sheet: str | None = None) -> Record:
        """Whether the table bears the statement out."""
        return self._solver("verification").records([self._example("verification", table, statement, sheet)])[0]

    @_one_at_a_time
    def columns(self, table: Any, question: str, *, sheet: str | None = None) -> Record:
        """The names of the columns that the question is about."""
        return self._solver("schema").records([self._example("schema", table, question, sheet)])[0]

    @_one_at_a_time
    def classify(self, table: Any, *, sheet: str | None = None) -> Record:
        """The table's labels, among those that the model was fitted to."""
        return self._solver("classification").records([self._example("classification", table, "", sheet)])[0]

    @_one_at_a_time
    def search(self, folder: File, text: str, *, top: int = 5) -> list[Record]:
        """The folder's tables that best fit the text, best first."""
        records = []
        for example, score, share in self._ranked(Path(folder), text, top):
            table = example.table
            assert table.source_map
            record = {"file": table.source_map.file, "sheet": table.source_map.sheet or None, "title": table.title}
            warning = self._solver("selection").check_language(example)
            records.append(
                record | {"score": score, "confidence": round(share, 6)} | ({"warning": warning} if warning else {})
            )
        return records

    @_one_at_a_time
    def fill(
        self,
        table: Any,
        text: str | Path,
        *,
        out: File | None = None,
        sheet: str | None = None,
        threshold: float | None = None,
        force: bool = False,
    ) -> Record:
        """Values for the empty cells, or None where unsure. `out` gets a filled copy; a DataFrame's is in `frame`."""
        read = self.table(table, sheet)
        text_files = [text] if isinstance(text, Path) else []
        output = None if out is None else fill_output(read, Path(out), text_files, force=force)
        if threshold is not None and not threshold >= 0:
            raise FewtabError(f"the threshold must be a number from 0, not {threshold}")
        if isinstance(text, Path):
            with naming(text):
                text = read_text(text)
        if not isinstance(text, str) or not text.strip():
            raise FewtabError("the text is empty")
        example = FillExample(read, tuple(fillable(read) if read.source_map else missing_cells(read, table)), text)
        if why := self._solver("fill").check_language(example):
            raise FewtabError(why)
        least = self.filler.checkpoint_for(example).threshold if threshold is None else threshold
        record = CellFilling().record(example, self.filler.fill([example])[0], least)
        if output:
            write_record(read, record, output)
        return record | {"frame": filled_frame(table, read, record)} if hasattr(table, "columns") else record

    @_one_at_a_time
    def embed(self, table: Any, text: str = "", *, sheet: str | None = None) -> Embeddings:
        """Vectors for the table, its rows and its columns, read alone or in the light of a text."""
        return embed(self.reader, self.table(table, sheet), text)

    @_one_at_a_time
    def predict(self, task: str, examples: File) -> list[Record]:
        """The best guess for each line of an examples file."""
        solver = self._solver(task)
        return solver.records(solver.read(Path(examples), labelled=False))

    @_one_at_a_time
    def predict_records(self, task: str, records: Sequence[Mapping[str, Any]]) -> list[Record]:
        """`predict` for examples in memory, or `ask` as the task. Tables must be inline: no path is opened."""
        solver = self._solver("qa" if task == "ask" else task)
        examples = list(map(solver.parse, records))
        return self._answers(examples) if task == "ask" else solver.records(examples)

    @_one_at_a_time
    def evaluate(self, task: str, examples: File) -> dict[str, float]:
        """The task's metrics, in percent, on a labelled examples file."""
        solver = self._solver(task)
        labelled = solver.read(Path(examples), labelled=True)
        return solver.score(labelled, solver.sit(labelled))

    @_one_at_a_time
    def finetune(self, task: str, examples: File, out: File, *, force: bool = False) -> Record:
        """Train on an examples file, and write a folder for `fewtab.load`. This model stays as it is."""
        record = finetune(self._solver(task), task, Path(examples), self.models, Path(out), force=force)
        if self.on_finetune:
            self.on_finetune(record, Path(examples))
        return record

    def _place(self, kind: str) -> Path:
        if kind not in self.models:
            raise FewtabError(
                f"{self.folder}: it has no {kind} model, which this needs; a workspace's models/ has both"
            )
        return self.models[kind]

    def _solver(self, task: str) -> TaskModel:
        return Filling(self.filler) if known_task(task) == "fill" else Understanding(self.reader, cast(TaskName, task))

    def _example(self, task: TaskName, table: Any, text: str, sheet: str | None) -> Example:
        example = parse_example(
            {"table": self.table(table, sheet), "text": text}, task, labelled=False, table_of=self.table
        )
        if not example.table.rows and task == "qa":
            raise FewtabError("the table has no rows below its header")
        if why := self._solver(task).check_language(example):
            raise FewtabError(why)
        return example

    def _answers(self, examples: Sequence[Example]) -> list[Record]:
        solver, records = self._solver("qa"), []
        for example, answer in zip(examples, solver.predict(examples), strict=True):
            if why := solver.check_language(example):
                records.append(_no_answer(why))
            elif example.table.rows and needs_arithmetic(example.table, example.text, answer.label):
                records.append(_no_answer("the question needs arithmetic over several cells"))
            elif answer.score < self.reader.no_answer_threshold:
                records.append(_no_answer("the table does not hold it"))
            else:
                records.append(solver.record(example, answer))
        return records

    def _ranked(self, folder: Path, text: str, top: int) -> list[tuple[Example, float, float]]:
        """BM25's best, reranked: each with its score, and its share of the candidates' probability."""
        if not isinstance(text, str) or not text.strip() or top < 1:
            raise FewtabError("a search needs a text, and at least one result to give")
        tables, retrieval = best_tables(folder, text, max(top, CANDIDATES))
        if not tables:
            return []
        examples = [Example(table, text) for table in tables]
        scores = self.reader.rank(examples, retrieval)
        shares = np.exp(scores - np.logaddexp.reduce(scores))
        return [(examples[at], float(scores[at]), float(shares[at])) for at in np.argsort(-scores, kind="stable")[:top]]

    def _ask_folder(self, folder: Path, question: str) -> Record:
        if why := self._solver("qa").check_language(Example(Table(()), question)):
            raise FewtabError(why)
        ranked = self._ranked(folder, question, _ASKED_TABLES)
        answers = self._answers([example for example, _, _ in ranked])
        for answer, (_, _, share) in zip(answers, ranked, strict=True):
            if answer["prediction"] is not None:
                return answer | {"confidence": round(answer["confidence"] * share, 6)}
            if "arithmetic" in answer["reason"]:
                return answer
        return _no_answer("no table in the folder holds it")
