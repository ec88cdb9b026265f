"""Flows that build a benchmark from the user's corpus. People work between them, so they are not DVC stages."""

from pathlib import Path

from prefect import flow

from fewtab import paths
from fewtab.authoring.settings import WRITER
from fewtab.pipeline.params import Params
from tasks.authoring import collect_verdicts, draft_sheet, fine_tune_writer


@flow
def train_question_writer(params: Params) -> None:
    files = [Path(name) for name in params.authoring.reading_data]
    fine_tune_writer(files, WRITER, paths.REPORTS / WRITER.name, params.authoring.writer)


@flow
def draft_review(params: Params) -> None:
    writer = WRITER if params.authoring.questions_by == "writer" else None
    draft_sheet(paths.TPC, Path(params.authoring.folder), params.authoring.draft, writer)


@flow
def collect_review(params: Params) -> None:
    collect_verdicts(Path(params.authoring.folder))
