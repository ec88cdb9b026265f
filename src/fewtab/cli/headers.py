"""`fewtab headers`: train the header classifier on your own pages."""

import argparse
from pathlib import Path

from fewtab.cli.terminal import add_force, show
from fewtab.outputs import Output


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "headers",
        help="train the header classifier on pages",
        description="Train the header classifier on the tables whose tags name their header, and save its weights.",
    )
    parser.add_argument("sources", metavar="SOURCE", nargs="+", type=Path, help="a folder, archive or WARC of pages")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True, help="where the weights go")
    add_force(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from fewtab.corpus.documents import read_documents
    from fewtab.tables.headers.training import accuracy, hold_out, train, training_tables
    from fewtab.tables.html import read_page

    output = Output(arguments.output, arguments.sources, force=arguments.force)
    pages = (
        read_page(document.content, document.note, with_text=False)
        for source in arguments.sources
        for document in read_documents(source)
        if document.kind == "page"
    )
    training, held_out = hold_out(training_tables(t.table for page in pages for t in page.tables if t.well_formed))
    classifier = train(training)
    with output.writing() as file:
        classifier.save(file)
    show(f"trained on {len(training):,} tables; weights are in {arguments.output}")
    if held_out:
        print(f"{accuracy(classifier, held_out):.1%} right on {len(held_out):,} held-out tables of other schemas")
