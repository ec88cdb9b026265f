"""Incremental extraction. A shard is named by a hash of its documents, the code and the settings.

Where a shard ends depends on its last document alone, so adding a page changes only the shard that it falls in.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest, xxh3_128

from fewtab.artifacts import atomic, read_manifest, remove, write_manifest
from fewtab.corpus.candidates import header_classifier, read_counts, write_shard
from fewtab.corpus.crawl.archive import read_crawl
from fewtab.corpus.documents import Document, read_documents
from fewtab.corpus.drops import Drops
from fewtab.corpus.extraction import extract_document
from fewtab.corpus.settings import ExtractSettings
from fewtab.errors import FewtabError
from fewtab.hashing import code_hash, file_hash

FORMAT, VERSION = "extraction", 1
_LIBRARIES = ("selectolax", "rjieba", "w3lib", "chardet", "openpyxl", "pyarrow")
_WEIGHTS = "header-weights.json"  # kept with the shards, for workers and for the corpus stage
_OVERHEAD_BYTES = 200  # so that empty and dropped documents fill a shard too
_SPOOL = pa.schema({"kind": pa.string(), "source": pa.string(), "content": pa.large_binary(), "note": pa.string()})


class ShardJob(NamedTuple):
    documents: Path  # an Arrow file
    shard: Path
    settings: ExtractSettings
    recipe: str


class Extraction(NamedTuple):
    shards: list[Path]
    settings: ExtractSettings
    crawl_drops: Drops


def extract_shard(job: ShardJob) -> None:
    """Runs in any process that shares the file system."""
    if not job.documents.is_file():
        raise FewtabError(f"{job.documents}: this worker cannot see it; workers must share the workspace's file system")
    if _recipe(job.settings) != job.recipe:
        raise FewtabError("this worker has another version of fewtab or its libraries than the machine that runs DVC")
    with pa.OSFile(str(job.documents)) as spool, write_shard(job.shard, job.settings) as shard:
        for row in pa.ipc.open_stream(spool).read_all().to_pylist():
            extract_document(Document(**row), shard)
    job.documents.unlink(missing_ok=True)


def extract_in_turn(jobs: Iterable[ShardJob]) -> None:
    for job in jobs:
        extract_shard(job)


def extract_sources(
    crawl: Path | None,
    folder: Path,
    settings: ExtractSettings,
    run: Callable[[Iterable[ShardJob]], None] = extract_in_turn,
) -> dict[str, int]:
    """Bring `folder` up to date with the crawl and the sources, and return counts of what is in it.

    `run` calls `extract_shard` on every job, in any order. A job's documents are spooled to disk as it is drawn.
    """
    folder = folder.resolve()
    archives, crawl_drops = read_crawl(crawl) if crawl else ([], Drops())
    streams: list[Iterator[Document]] = [chain.from_iterable(map(read_documents, archives))]
    streams += [read_documents(Path(source)) for source in settings.sources]
    remove(folder / "manifest.json")
    header_classifier(settings).save(folder / _WEIGHTS)
    settings = replace(settings, sources=(), header_weights=str(folder / _WEIGHTS))
    recipe = _recipe(settings)
    names: dict[str, bool] = {}  # each shard, and whether it has to be extracted

    def jobs() -> Iterator[ShardJob]:
        for batch in chain.from_iterable(_batches(stream, settings.shard_megabytes * 1e6) for stream in streams):
            name = _name(batch, recipe)
            if name not in names:
                names[name] = not (folder / name).is_dir()
                if names[name]:
                    yield ShardJob(_spool(batch, folder / ".spool" / name), folder / name, settings, recipe)

    run(jobs())
    for stale in [path for path in folder.iterdir() if path.name not in names and path.name != _WEIGHTS]:
        remove(stale)
    counts, drops = read_counts([folder / name for name in names])
    write_manifest(folder, FORMAT, VERSION, shards=sorted(names), limits=settings.limits, crawl=crawl_drops.to_json())
    return {"shards": len(names), "new shards": sum(names.values()), "dropped": drops.counts.total(), **counts}


def read_extraction(folder: Path) -> Extraction:
    manifest = read_manifest(folder, FORMAT, VERSION)
    settings = ExtractSettings(header_weights=str(folder / _WEIGHTS), **manifest["limits"])
    return Extraction([folder / name for name in manifest["shards"]], settings, Drops.from_json(manifest["crawl"]))


def _recipe(settings: ExtractSettings) -> str:
    choices = settings.limits, file_hash(Path(settings.header_weights))
    return repr((VERSION, code_hash("fewtab.corpus.extraction"), choices, *map(version, _LIBRARIES)))


def _batches(documents: Iterable[Document], mean_bytes: float) -> Iterator[list[Document]]:
    """Each document ends a batch with a chance in proportion to its size, drawn by the hash of its name."""
    batch: list[Document] = []
    held = 0
    for document in documents:
        batch.append(document)
        size = len(document.content) + _OVERHEAD_BYTES
        held += size
        if xxh3_64_intdigest(document.source.encode()) < size / mean_bytes * 2**64 or held > 5 * mean_bytes:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _name(batch: Sequence[Document], recipe: str) -> str:
    digest = xxh3_128(recipe.encode())
    for document in batch:
        digest.update(repr((document.kind, document.source, document.note, len(document.content))).encode())
        digest.update(document.content)
    return digest.hexdigest()


def _spool(batch: Sequence[Document], path: Path) -> Path:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with atomic(path) as partial, pa.ipc.new_stream(str(partial), _SPOOL, options=options) as spool:
        spool.write_table(pa.table(list(zip(*batch, strict=True)), schema=_SPOOL))
    return path
