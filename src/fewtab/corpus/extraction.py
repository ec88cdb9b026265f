"""The extract stage: cuts the sources into shards, and reads each shard's documents into candidates.

A shard is named by a hash of its documents, the code and the settings, so a finished one is never extracted again.
Its last document alone decides where it ends, so a new page changes only the shard that it falls in.
"""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest, xxh3_128

from fewtab.artifacts import atomic, read_manifest, remove, write_manifest
from fewtab.corpus.candidates import ShardWriter, header_classifier, read_counts, write_shard
from fewtab.corpus.crawl.archive import read_crawl
from fewtab.corpus.documents import read_documents
from fewtab.corpus.drops import Drops
from fewtab.corpus.infobox import Infobox, entity_records
from fewtab.corpus.record import Document
from fewtab.corpus.settings import ExtractSettings
from fewtab.errors import FewtabError
from fewtab.hashing import code_hash, file_hash
from fewtab.tables import files
from fewtab.tables.headers import infer
from fewtab.tables.html import read_page

FORMAT, VERSION = "extraction", 1
_LIBRARIES = ("selectolax", "rjieba", "w3lib", "chardet", "openpyxl", "pyarrow")
_WEIGHTS_FILE = "header-weights.json"  # kept with the shards, for workers and for the corpus stage
_OVERHEAD_BYTES = 200  # so that empty and dropped documents fill a shard too
_SPOOL_SCHEMA = pa.schema(
    {"kind": pa.string(), "source": pa.string(), "content": pa.large_binary(), "note": pa.string()}
)


class ShardJob(NamedTuple):
    documents: Path  # an Arrow file
    shard: Path
    settings: ExtractSettings
    code_version: str  # a worker refuses the job if its own differs


class Extraction(NamedTuple):
    shards: list[Path]
    settings: ExtractSettings
    crawl_drops: Drops


def extract_shard(job: ShardJob) -> None:
    """Extracts one shard. It can run in any process that shares the workspace's file system."""
    if not job.documents.is_file():
        raise FewtabError(f"{job.documents}: this worker cannot see it; workers must share the workspace's file system")
    if _code_version(job.settings) != job.code_version:
        raise FewtabError("this worker has another version of fewtab or its libraries than the machine that runs DVC")
    with pa.OSFile(str(job.documents)) as spool, write_shard(job.shard, job.settings) as shard:
        for row in pa.ipc.open_stream(spool).read_all().to_pylist():
            extract_document(Document(**row), shard)
    job.documents.unlink(missing_ok=True)


def extract_serially(jobs: Iterable[ShardJob]) -> None:
    for job in jobs:
        extract_shard(job)


def extract_sources(
    crawl: Path | None,
    folder: Path,
    settings: ExtractSettings,
    run: Callable[[Iterable[ShardJob]], None] = extract_serially,
) -> dict[str, int]:
    """Brings the shards in `folder` up to date with the crawl and `settings.sources`, and returns their counts.

    `run` calls `extract_shard` on every job, in any order. Drawing a job writes its documents to disk.
    """
    folder = folder.resolve()
    archives, crawl_drops = read_crawl(crawl) if crawl else ([], Drops())
    streams: list[Iterator[Document]] = [chain.from_iterable(map(read_documents, archives))]
    streams += [read_documents(Path(source)) for source in settings.sources]
    remove(folder / "manifest.json")
    header_classifier(settings).save(folder / _WEIGHTS_FILE)
    settings = replace(settings, sources=(), header_weights=str(folder / _WEIGHTS_FILE))
    code_version = _code_version(settings)
    names: dict[str, bool] = {}  # each shard, and whether it has to be extracted

    def jobs() -> Iterator[ShardJob]:
        for batch in chain.from_iterable(_batches(stream, settings.shard_megabytes * 1e6) for stream in streams):
            name = _shard_name(batch, code_version)
            if name not in names:
                names[name] = not (folder / name).is_dir()
                if names[name]:
                    yield ShardJob(_spool(batch, folder / ".spool" / name), folder / name, settings, code_version)

    run(jobs())
    for stale in [path for path in folder.iterdir() if path.name not in names and path.name != _WEIGHTS_FILE]:
        remove(stale)
    counts, drops = read_counts([folder / name for name in names])
    write_manifest(folder, FORMAT, VERSION, shards=sorted(names), limits=settings.limits, crawl=crawl_drops.to_json())
    return {"shards": len(names), "new shards": sum(names.values()), "dropped": drops.counts.total(), **counts}


def read_extraction(folder: Path) -> Extraction:
    manifest = read_manifest(folder, FORMAT, VERSION)
    settings = ExtractSettings(header_weights=str(folder / _WEIGHTS_FILE), **manifest["limits"])
    return Extraction([folder / name for name in manifest["shards"]], settings, Drops.from_json(manifest["crawl"]))


def _code_version(settings: ExtractSettings) -> str:
    """Everything but the documents that a shard's content depends on."""
    choices = settings.limits, file_hash(Path(settings.header_weights))
    return repr((VERSION, code_hash("fewtab.corpus.extraction"), choices, *map(version, _LIBRARIES)))


def _batches(documents: Iterable[Document], mean_bytes: float) -> Iterator[list[Document]]:
    """Content-defined chunking: a document ends its batch if the hash of its name is under its share of the size."""
    batch: list[Document] = []
    batch_bytes = 0
    for document in documents:
        batch.append(document)
        size = len(document.content) + _OVERHEAD_BYTES
        batch_bytes += size
        if xxh3_64_intdigest(document.source.encode()) < size / mean_bytes * 2**64 or batch_bytes > 5 * mean_bytes:
            yield batch
            batch, batch_bytes = [], 0
    if batch:
        yield batch


def _shard_name(batch: Sequence[Document], code_version: str) -> str:
    digest = xxh3_128(code_version.encode())
    for document in batch:
        digest.update(repr((document.kind, document.source, document.note, len(document.content))).encode())
        digest.update(document.content)
    return digest.hexdigest()


def _spool(batch: Sequence[Document], path: Path) -> Path:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with atomic(path) as partial, pa.ipc.new_stream(str(partial), _SPOOL_SCHEMA, options=options) as spool:
        spool.write_table(pa.table(list(zip(*batch, strict=True)), schema=_SPOOL_SCHEMA))
    return path


def extract_document(document: Document, shard: ShardWriter) -> None:
    """Adds a document's tables and infoboxes to `shard`. An unreadable document is counted as dropped."""
    if document.kind == "dropped":
        shard.drops.add(document.note, document.source, document.content.decode())
        return
    shard.counts[f"{document.kind} documents"] += 1
    extractors = {"page": _extract_page, "spreadsheet": _extract_spreadsheet, "records": _extract_records}
    try:
        extractors[document.kind](document, shard)
    except ImportError, MemoryError, OSError:
        raise  # not the document's fault; counting it would leave an incomplete shard marked as finished
    except Exception as error:
        shard.drops.add(f"unreadable {document.kind}", document.source, f"{type(error).__name__}: {error}")


def _extract_page(document: Document, shard: ShardWriter) -> None:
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


def _extract_spreadsheet(document: Document, shard: ShardWriter) -> None:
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


def _extract_records(document: Document, shard: ShardWriter) -> None:
    value = json.loads(document.content, parse_float=str, parse_int=str)  # 1.50 stays as written
    if isinstance(value, dict) and isinstance(value.get("rows"), list):
        table = files.from_json(json.loads(document.content))
        shard.add_table(table if table.header_rows else infer(table, shard.classifier), document.source)
    else:
        for infobox in entity_records(value, document.source):
            shard.add_infobox(infobox)
