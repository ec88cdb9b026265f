"""The work on one shard: its documents in, candidates out."""

import json
import tempfile
from pathlib import Path

from fewtab.corpus.candidates import ShardWriter
from fewtab.corpus.documents import Document
from fewtab.corpus.infobox import Infobox, entity_records
from fewtab.errors import FewtabError
from fewtab.tables import files
from fewtab.tables.headers import infer
from fewtab.tables.html import read_page


def extract_document(document: Document, shard: ShardWriter) -> None:
    """Whatever goes wrong with one document is counted, and the shard goes on."""
    if document.kind == "dropped":
        shard.drops.add(document.note, document.source, document.content.decode())
        return
    shard.counts[f"{document.kind} documents"] += 1
    try:
        {"page": _page, "spreadsheet": _spreadsheet, "records": _records}[document.kind](document, shard)
    except ImportError, MemoryError, OSError:
        raise  # the machine's fault, not the document's: a shard that hid it would pass for finished ever after
    except Exception as error:
        shard.drops.add(f"unreadable {document.kind}", document.source, f"{type(error).__name__}: {error}")


def _page(document: Document, shard: ShardWriter) -> None:
    page = read_page(document.content, document.note, shard.classifier)
    for dropped in page.dropped:
        shard.drops.add(dropped.reason, document.source, dropped.sample)
    if not page.tables and not page.dropped:
        shard.drops.add("page without tables", document.source, page.title)
    for found in page.tables:
        if found.kind == "infobox":
            text = page.summary or "\n".join(found.surrounding)
            shard.add_infobox(Infobox.from_pairs(page.title, found.table.rows, text, page.topics, document.source))
        else:
            shard.add_table(found.table, document.source, (*found.surrounding, page.summary), page.topics)


def _spreadsheet(document: Document, shard: ShardWriter) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, document.note.encode()[-250:].decode(errors="ignore"))  # archives allow longer names
        path.write_bytes(document.content)
        try:
            tables = files.read_tables(path, shard.classifier)
        except FewtabError as error:  # its message would name the temporary folder
            raise FewtabError(str(error).replace(str(path), path.name)) from error
    if not tables:
        shard.drops.add("empty spreadsheet", document.source)
    topics = document.source.removeprefix("file:").split("/")[1:]  # people file their sheets by subject
    for table in tables:
        shard.add_table(table, document.source, topics=topics)


def _records(document: Document, shard: ShardWriter) -> None:
    value = json.loads(document.content, parse_float=str, parse_int=str)  # 1.50 stays as written
    if isinstance(value, dict) and isinstance(value.get("rows"), list):
        table = files.from_json(json.loads(document.content))
        shard.add_table(table if table.header_rows else infer(table, shard.classifier), document.source)
    else:
        for infobox in entity_records(value, document.source):
            shard.add_infobox(infobox)
