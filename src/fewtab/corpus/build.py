"""The global steps, from shards of candidates to the corpus: hold out, merge, de-duplicate, tag, set aside."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewtab.artifacts import remove
from fewtab.corpus import store
from fewtab.corpus.candidates import preview, read_counts, read_infoboxes, read_tables, write_shard
from fewtab.corpus.domains import DomainMapping
from fewtab.corpus.drops import Drops
from fewtab.corpus.duplicates import DUPLICATE, NEAR_DUPLICATE, UNIQUE, DuplicateFinder
from fewtab.corpus.holdout import Holdout
from fewtab.corpus.infobox import Infobox
from fewtab.corpus.merging import merge
from fewtab.corpus.record import Entity, SourceTable
from fewtab.corpus.schemas import BLOCK, group_by_schema
from fewtab.corpus.settings import CorpusSettings, ExtractSettings
from fewtab.corpus.sharding import read_extraction
from fewtab.corpus.statistics import Statistics, lengths
from fewtab.tables.headers import infer

_HELD_OUT = 255
_REASONS = {DUPLICATE: "duplicate table", NEAR_DUPLICATE: "near-duplicate table", _HELD_OUT: "held-out table"}


def build_corpus(
    extracted: Path,
    holdout: Holdout,
    folder: Path,
    settings: CorpusSettings,
    tables: Iterable[SourceTable] = (),
    entities: Iterable[Entity] = (),
) -> Statistics:
    """Write the corpus of the extracted shards and of the datasets' `tables` and `entities`."""
    shards, shaping, drops = read_extraction(extracted)
    mapping = DomainMapping(settings.domains)
    folder.parent.mkdir(parents=True, exist_ok=True)
    for leftover in folder.parent.glob(f".{folder.name}.*"):  # of a run that was killed
        remove(leftover)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as name:
        scratch = Path(name)
        shards += _dataset_shards(tables, entities, scratch, shaping)
        read = read_counts(shards)[0]

        with write_shard(scratch / "merged", shaping) as merged:
            infoboxes = _not_held_out(read_infoboxes(shards), holdout, drops)
            for group in group_by_schema(infoboxes, settings.schema_similarity, scratch / "infoboxes.sqlite"):
                merge(group, settings, mapping, merged)
        shards.append(scratch / "merged")
        counts, shard_drops = read_counts(shards)
        drops.update(shard_drops)

        verdicts = _verdicts(shards, holdout, DuplicateFinder(scratch / "duplicates", counts["tables"]))
        statistics = Statistics(read, drops)
        kept = _kept(shards, verdicts, holdout, drops)
        batches = (_share_out(_tag(batch, mapping), settings.set_aside, statistics) for batch in kept)
        store.write_batches(folder, batches, int(np.count_nonzero(verdicts == UNIQUE)), limits=shaping.limits)
    return statistics


def _dataset_shards(
    tables: Iterable[SourceTable], entities: Iterable[Entity], scratch: Path, shaping: ExtractSettings
) -> list[Path]:
    shards = [scratch / "dataset-tables"]
    with write_shard(shards[0], shaping) as shard:
        for item in tables:
            headed = item.table.header_rows or item.table.header_columns
            table = item.table if headed else infer(item.table, shard.classifier)
            shard.add_table(table, item.source, [item.text], item.topics)
    remaining = iter(entities)
    while block := list(islice(remaining, BLOCK)):
        shards.append(scratch / f"dataset-entities-{len(shards)}")
        with write_shard(shards[-1], shaping) as shard:
            for entity in block:
                shard.add_infobox(Infobox.from_pairs(*astuple(entity)))
    return shards


def _not_held_out(infoboxes: Iterable[Infobox], holdout: Holdout, drops: Drops) -> Iterator[Infobox]:
    for infobox in infoboxes:
        if holdout.has_infobox(infobox):
            drops.add("held-out infobox", infobox.source, infobox.preview)
        else:
            yield infobox


def _verdicts(shards: Sequence[Path], holdout: Holdout, finder: DuplicateFinder) -> np.ndarray:
    """One verdict for each whole table, in the shards' order."""
    held_out = bytearray()
    for batch in read_tables(shards, ["fingerprint", "rank"]):
        sizes = lengths(batch["fingerprint"])
        cells, whole = pc.list_flatten(batch["fingerprint"]).to_numpy(), sizes > 0
        finder.add(cells, sizes[whole], batch["rank"].to_numpy()[whole])
        fingerprints = np.split(cells, np.cumsum(sizes[whole])[:-1])
        held_out.extend(holdout.has_table(frozenset(fingerprint.tolist())) for fingerprint in fingerprints)
    return np.where(np.frombuffer(held_out, bool), _HELD_OUT, finder.verdicts())


def _kept(shards: Sequence[Path], verdicts: np.ndarray, holdout: Holdout, drops: Drops) -> Iterator[pa.Table]:
    """The parts of a cut table share its verdict. One that has itself become alike a held-out table goes too."""
    seen = 0
    for batch in read_tables(shards):
        whole = lengths(batch["fingerprint"]) > 0
        fates = verdicts[seen + np.cumsum(whole) - 1]
        seen += int(whole.sum())
        dropped = whole & (fates != UNIQUE)
        for at in np.flatnonzero((lengths(batch["reshaped"]) > 0) & (fates == UNIQUE)):
            if holdout.has_table(frozenset(batch["reshaped"][at].as_py())):
                fates[at], dropped[at] = _HELD_OUT, True
        for fate, row in zip(fates[dropped], batch.select(["source", "grid"]).filter(dropped).to_pylist(), strict=True):
            drops.add(_REASONS[fate], row["source"], preview(row["grid"]))
        yield batch.filter(fates == UNIQUE)


def _tag(batch: pa.Table, mapping: DomainMapping) -> pa.Table:
    """Merged tables come with domains and no topics; all others, the other way round."""
    pairs = zip(batch["domains"].to_pylist(), batch["topics"].to_pylist(), strict=True)
    field = store.SCHEMA.field("domains")
    domains = pa.array([known or mapping(topics) for known, topics in pairs], field.type)
    return batch.select(store.SCHEMA.names).set_column(store.SCHEMA.get_field_index(field.name), field, domains)


def _share_out(records: pa.Table, share: float, statistics: Statistics) -> tuple[pa.Table, pa.Table]:
    """An id starts with the hash of the whole table's cells, so a table keeps its side as the corpus grows."""
    aside = np.array([int(name[:16], 16) < share * 2**64 for name in records["id"].to_pylist()], bool)
    statistics.add(records, int(aside.sum()))
    return records.filter(~aside), records.filter(aside)
