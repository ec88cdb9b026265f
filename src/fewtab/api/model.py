"""`Model`, which `fewtab.load` returns: a model folder with one method for each verb."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, wraps
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import Any, Concatenate, NamedTuple

import numpy as np

from fewtab.api.asking import Asker
from fewtab.api.computing import declined
from fewtab.api.embeddings import Embeddings, embed
from fewtab.api.filling import filled_frame, write_record
from fewtab.api.finetuning import finetune
from fewtab.api.folders import KINDS, find_finetuned, find_models
from fewtab.api.index import best_tables, table_bytes
from fewtab.api.tasks import TaskModel
from fewtab.artifacts import read_json
from fewtab.errors import FewtabError
from fewtab.fewtpt.inference import InferenceModel
from fewtab.nn.cache import MB, byte_cache, get_or_make
from fewtab.problems import TASKS, task_named
from fewtab.problems.example import Example, Record
from fewtab.problems.examples_file import parse_example
from fewtab.problems.fill import CellFilling, FillExample, missing_cells
from fewtab.problems.selection import CANDIDATES
from fewtab.tables.editing import fill_output, fillable
from fewtab.tables.files import from_frame, from_json, read_table
from fewtab.tables.files.reader import naming, read_sheets, read_text
from fewtab.tables.table import Table

type File = str | PathLike[str]
FILE_CACHE_BYTES = 32 * MB  # of tables read from files; a larger table is kept alone
DECLINING_VERBS = {"ask": "qa", "verify": "verification"}  # each with the task whose examples it takes
_ASKED_TABLES = 3  # of a folder, for one question


class _Hit(NamedTuple):
    example: Example  # a table of the folder, with the text that was searched for
    score: float
    share: float  # of the candidates' probability


def _locked[**Arguments, Result](
    verb: Callable[Concatenate[Model, Arguments], Result],
) -> Callable[Concatenate[Model, Arguments], Result]:
    """Runs one verb at a time, since a server's threads share the models' caches."""

    @wraps(verb)
    def locked(model: Model, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with model.lock:
            return verb(model, *arguments, **options)

    return locked


class Model:
    """A `table` argument is a path, a DataFrame, `{"header", "rows"}` or a `Table`. Weights load at first use."""

    def __init__(self, folder: File) -> None:
        self.folder, self.lock = Path(folder), RLock()
        self.on_finetune: Callable[[Record, Path], None] | None = None
        self.models = find_models(self.folder)
        self._finetuned = find_finetuned(self.models)
        self._loaded: dict[Path, Any] = {}
        self._files = byte_cache(FILE_CACHE_BYTES, lambda tables: sum(map(table_bytes, tables)))

    @property
    def cards(self) -> dict[str, Record]:
        """How each model was made, and its dev scores."""
        places = self.models | {f"{TASKS[name].model} for {name}": place for name, place in self._finetuned.items()}
        return {name: read_json(place / "manifest.json").get("card", {}) for name, place in places.items()}

    @property
    def fewtpt(self) -> InferenceModel:
        return self._load("FewTPT", self._folder_of("FewTPT"))

    def task_model(self, name: str) -> TaskModel[Any]:
        """The model that performs a task: the one fine-tuned for it, if there is one."""
        task = task_named(name)
        folder = self._finetuned.get(name) or self._folder_of(task.model)
        return KINDS[task.model].task_model(task, self._load(task.model, folder))

    @_locked
    def table(self, source: Any, sheet: str | None = None) -> Table:
        """Reads a table once, to pass to several verbs. A file's table stays in memory until the file changes."""
        if isinstance(source, Table):
            return source
        if not isinstance(source, str | PathLike):
            return from_frame(source) if hasattr(source, "columns") else from_json(source)
        return get_or_make(
            self._files, (*_file_key(Path(source)), sheet, 1), lambda: [read_table(Path(source), sheet)]
        )[0]

    @_locked
    def ask(self, table: Any, question: str, *, sheet: str | None = None) -> Record:
        """Looks up or computes the answer, in a table or a folder of tables. If there is none, `reason` says why."""
        if isinstance(table, str | PathLike) and Path(table).is_dir():
            self._asker.check_language("qa", question if isinstance(question, str) else "")
            hits = self._search(Path(table), question, _ASKED_TABLES)
            return self._asker.ask_folder([hit.example.table for hit in hits], [hit.share for hit in hits], question)
        sheets = self._sheets(table, sheet)
        example = task_named("qa").parse_example({"text": question}, sheets[0], labelled=False)
        if not example.table.rows:
            raise FewtabError("the table has no rows below its header")
        record = self._asker.ask(sheets, example.text)
        if hasattr(table, "columns") and record["cell"]:
            record["row"] = table.index[record["cell"][0] :][:1].tolist()[0]  # tolist gives Python's types
        return record

    @_locked
    def verify(self, table: Any, statement: str, *, sheet: str | None = None) -> Record:
        """Says whether the table supports a statement. If it cannot tell, `prediction` is None."""
        sheets = self._sheets(table, sheet)
        example = task_named("verification").parse_example({"text": statement}, sheets[0], labelled=False)
        return self._asker.verify(sheets, example.text)

    @_locked
    def columns(self, table: Any, question: str, *, sheet: str | None = None) -> Record:
        """Names the columns that a question is about."""
        return self._predict_one("schema", table, question, sheet)

    @_locked
    def classify(self, table: Any, *, sheet: str | None = None) -> Record:
        """Gives the table's labels, among those that the model was fitted to."""
        return self._predict_one("classification", table, "", sheet)

    @_locked
    def search(self, folder: File, text: str, *, top: int = 5) -> list[Record]:
        """Lists the folder's tables that best fit a text, best first."""
        records = []
        for example, score, share in self._search(Path(folder), text, top):
            source = example.table.source_map
            assert source
            record: Record = {"file": source.file, "sheet": source.sheet or None, "title": example.table.title}
            record |= {"score": score, "confidence": round(share, 6)}
            records.append(record | self.task_model("selection").warning(example))
        return records

    @_locked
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
        """Finds values for the empty cells in a text, with None where the confidence is under `threshold`.

        `out` gets a filled copy of the table. For a DataFrame, the record's `frame` is one.
        """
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
        filler = self.task_model("fill")
        if fault := filler.check_language(example):
            raise FewtabError(fault)
        least = filler.model.checkpoint_for(example).threshold if threshold is None else threshold
        record = CellFilling().record(example, filler.predict([example])[0], least)
        if output:
            write_record(read, record, output)
        return record | {"frame": filled_frame(table, read, record)} if hasattr(table, "columns") else record

    @_locked
    def embed(self, table: Any, text: str = "", *, sheet: str | None = None) -> Embeddings:
        """Gives vectors for the table, its rows and its columns. With a text, they depend on it."""
        return embed(self.fewtpt, self.table(table, sheet), text)

    @_locked
    def predict(self, task: str, examples: File) -> list[Record]:
        """Gives the best guess for each line of an examples file."""
        model = self.task_model(task)
        return model.records(model.read(Path(examples), labelled=False))

    @_locked
    def predict_records(self, task: str, records: Sequence[Mapping[str, Any]]) -> list[Record]:
        """Runs `predict` on examples in memory, or the verb `ask` or `verify`. No path in them is opened."""
        examples = [parse_example(record, DECLINING_VERBS.get(task, task), labelled=False) for record in records]
        if task not in DECLINING_VERBS:
            return self.task_model(task).records(examples)
        answers = []
        for example in examples:
            try:
                self._asker.check_language(DECLINING_VERBS[task], example.text)
            except FewtabError as error:  # one request's language does not fail the others
                answers.append(declined(str(error)))
            else:
                answers.append(getattr(self._asker, task)([example.table], example.text))
        return answers

    @_locked
    def evaluate(self, task: str, examples: File) -> dict[str, float]:
        """Scores the model on a labelled examples file, in percent."""
        model = self.task_model(task)
        labelled = model.read(Path(examples), labelled=True)
        return model.task.score(labelled, model.predict_hidden(labelled))

    @_locked
    def finetune(self, task: str, examples: File, out: File, *, force: bool = False) -> Record:
        """Trains on an examples file, and writes a folder for `fewtab.load`. This model stays as it is."""
        record = finetune(self.task_model(task), Path(examples), self.models, Path(out), force=force)
        if self.on_finetune:
            self.on_finetune(record, Path(examples))
        return record

    @cached_property
    def _asker(self) -> Asker:
        return Asker(self._folder_of("FewTPT"), self._finetuned.keys(), self.task_model)

    def _sheets(self, source: Any, sheet: str | None) -> list[Table]:
        """The table and, if it is a workbook's and no sheet is named, the workbook's other tables."""
        path = Path(source) if isinstance(source, str | PathLike) and sheet is None else None
        if path is None or self._asker.computer is None:
            return [self.table(source, sheet)]
        return get_or_make(self._files, (*_file_key(path), "sheets"), lambda: read_sheets(path))

    def _folder_of(self, kind: str) -> Path:
        if kind not in self.models:
            raise FewtabError(
                f"{self.folder}: it has no {kind} model, which this needs; a workspace's models/ has both"
            )
        return self.models[kind]

    def _load(self, kind: str, folder: Path) -> Any:
        if folder not in self._loaded:
            self._loaded[folder] = KINDS[kind].load(folder)
        return self._loaded[folder]

    def _example(self, model: TaskModel[Any], table: Any, text: str, sheet: str | None) -> Example:
        """Builds a single verb's example. A language that the model cannot read is refused."""
        example = model.task.parse_example({"text": text}, self.table(table, sheet), labelled=False)
        if fault := model.check_language(example):
            raise FewtabError(fault)
        return example

    def _predict_one(self, task: str, table: Any, text: str, sheet: str | None) -> Record:
        model = self.task_model(task)
        return model.records([self._example(model, table, text, sheet)])[0]

    def _search(self, folder: Path, text: str, top: int) -> list[_Hit]:
        """Reranks BM25's best tables of a folder with FewTPT."""
        if not isinstance(text, str) or not text.strip() or top < 1:
            raise FewtabError("a search needs a text, and at least one result to give")
        tables, bm25_scores = best_tables(folder, text, max(top, CANDIDATES))
        if not tables:
            return []
        examples = [Example(table, text) for table in tables]
        scores = self.task_model("selection").model.rank(examples, bm25_scores)
        shares = np.exp(scores - np.logaddexp.reduce(scores))
        best = np.argsort(-scores, kind="stable")[:top]
        return [_Hit(examples[i], float(scores[i]), float(shares[i])) for i in best]


def _file_key(path: Path) -> tuple[Any, ...]:
    """Changes when the file does."""
    stat = path.stat() if path.is_file() else None
    return path, stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
