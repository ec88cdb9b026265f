"""The steps of the corpus stage, which need all shards at once. Call them in this order:

add_datasets -> merge_infoboxes -> mark_duplicates -> write_records

Each leaves its result in a scratch folder for the next, so a flow can run them as separate tasks.
"""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from itertools import batched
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
from fewtab.corpus.extraction import read_extraction
from fewtab.corpus.holdout import Holdout
from fewtab.corpus.infobox import Infobox
from fewtab.corpus.merging import MAX_GROUP, group_by_schema, merge_group
from fewtab.corpus.record import Entity, SourceTable
from fewtab.corpus.settings import CorpusSettings
from fewtab.corpus.statistics import Statistics, lengths
from fewtab.tables.headers import infer

_HELD_OUT = 255  # a verdict, beside those of DuplicateFinder
_REASONS = {DUPLICATE: "duplicate table", NEAR_DUPLICATE: "near-duplicate table", _HELD_OUT: "held-out table"}


@dataclass(frozen=True)
class CorpusBuild:
    """The input folders, output folder and settings of one build."""

    extracted: Path
    holdout: Path
    folder: Path
    settings: CorpusSettings

    @property
    def scratch(self) -> Path:
        return self.folder.with_name(f".{self.folder.name}.scratch")

    def shards(self, *, merged: bool) -> list[Path]:
        """The shards of the sources and the datasets, and if `merged`, that of the merged infoboxes."""
        inputs = [*read_extraction(self.extracted).shards, *sorted(self.scratch.glob("dataset-*"))]
        return [*inputs, self.scratch / "merged"] if merged else inputs


def add_datasets(build: CorpusBuild, tables: Iterable[SourceTable] = (), entities: Iterable[Entity] = ()) -> None:
    """Starts a build: shapes and aligns the datasets' tables and entities, as `extract` does for pages."""
    for leftover in build.folder.parent.glob(f".{build.folder.name}.*"):  # of a run that failed or was killed
        remove(leftover)
    settings = read_extraction(build.extracted).settings
    with write_shard(build.scratch / "dataset-tables", settings) as shard:
        for item in tables:
            has_header = item.table.header_rows or item.table.header_columns
            table = item.table if has_header else infer(item.table, shard.classifier)
            shard.add_table(table, item.source, [item.text], item.topics)
    for i, batch in enumerate(batched(entities, MAX_GROUP, strict=False)):
        with write_shard(build.scratch / f"dataset-entities-{i}", settings) as shard:
            for entity in batch:
                shard.add_infobox(Infobox.from_pairs(*astuple(entity)))


def merge_infoboxes(build: CorpusBuild) -> None:
    """Drops the held-out infoboxes, and merges the others into tables."""
    holdout, mapping = Holdout(build.holdout), DomainMapping(build.settings.domains)
    with write_shard(build.scratch / "merged", read_extraction(build.extracted).settings) as shard:
        infoboxes = _not_held_out(read_infoboxes(build.shards(merged=False)), holdout, shard.drops)
        for group in group_by_schema(infoboxes, build.settings.schema_similarity, build.scratch / "infoboxes.sqlite"):
            merge_group(group, build.settings, mapping, shard)


def mark_duplicates(build: CorpusBuild) -> None:
    """Gives each uncut table a verdict: unique, duplicate, near-duplicate or held out."""
    holdout, shards = Holdout(build.holdout), build.shards(merged=True)
    finder = DuplicateFinder(build.scratch / "duplicates", read_counts(shards)[0]["tables"])
    held_out = bytearray()
    for batch in read_tables(shards, ["fingerprint", "rank"]):
        sizes = lengths(batch["fingerprint"])
        cells, first_parts = pc.list_flatten(batch["fingerprint"]).to_numpy(), sizes > 0
        finder.add(cells, sizes[first_parts], batch["rank"].to_numpy()[first_parts])
        fingerprints = np.split(cells, np.cumsum(sizes[first_parts])[:-1])
        held_out.extend(holdout.has_table(frozenset(fingerprint.tolist())) for fingerprint in fingerprints)
    np.save(build.scratch / "verdicts.npy", np.where(np.frombuffer(held_out, bool), _HELD_OUT, finder.verdicts()))


def write_records(build: CorpusBuild) -> Statistics:
    """Ends a build: tags the unique tables with their domains, sets a share aside and writes the corpus."""
    extraction, shards = read_extraction(build.extracted), build.shards(merged=True)
    statistics = Statistics(read_counts(build.shards(merged=False))[0], read_counts(shards)[1])
    statistics.drops.update(extraction.crawl_drops)
    verdicts, mapping = np.load(build.scratch / "verdicts.npy"), DomainMapping(build.settings.domains)
    unique = _unique_tables(shards, verdicts, Holdout(build.holdout), statistics.drops)
    batches = (_split_set_aside(_tag_domains(batch, mapping), build.settings.set_aside, statistics) for batch in unique)
    expected = int(np.count_nonzero(verdicts == UNIQUE))
    store.write_batches(build.folder, batches, expected, limits=extraction.settings.limits)
    remove(build.scratch)
    return statistics


def _not_held_out(infoboxes: Iterable[Infobox], holdout: Holdout, drops: Drops) -> Iterator[Infobox]:
    for infobox in infoboxes:
        if holdout.has_infobox(infobox):
            drops.add("held-out infobox", infobox.source, infobox.preview)
        else:
            yield infobox


def _unique_tables(shards: list[Path], verdicts: np.ndarray, holdout: Holdout, drops: Drops) -> Iterator[pa.Table]:
    """Applies the verdicts. The parts of a cut table share its verdict, but a part alike a held-out table goes too."""
    seen = 0
    for batch in read_tables(shards):
        first_parts = lengths(batch["fingerprint"]) > 0
        part_verdicts = verdicts[seen + np.cumsum(first_parts) - 1]
        seen += int(first_parts.sum())
        dropped = first_parts & (part_verdicts != UNIQUE)
        for i in np.flatnonzero((lengths(batch["reshaped"]) > 0) & (part_verdicts == UNIQUE)):
            if holdout.has_table(frozenset(batch["reshaped"][i].as_py())):
                part_verdicts[i], dropped[i] = _HELD_OUT, True
        rows = batch.select(["source", "grid"]).filter(dropped).to_pylist()
        for verdict, row in zip(part_verdicts[dropped], rows, strict=True):
            drops.add(_REASONS[verdict], row["source"], preview(row["grid"]))
        yield batch.filter(part_verdicts == UNIQUE)


def _tag_domains(batch: pa.Table, mapping: DomainMapping) -> pa.Table:
    """Maps each table's topics to domains. Merged tables have theirs already."""
    pairs = zip(batch["domains"].to_pylist(), batch["topics"].to_pylist(), strict=True)
    field = store.SCHEMA.field("domains")
    domains = pa.array([known or mapping(topics) for known, topics in pairs], field.type)
    return batch.select(store.SCHEMA.names).set_column(store.SCHEMA.get_field_index(field.name), field, domains)


def _split_set_aside(records: pa.Table, share: float, statistics: Statistics) -> tuple[pa.Table, pa.Table]:
    """Splits by id, which starts with a hash of the cells, so that a table stays on its side as the corpus grows."""
    aside = np.array([int(name[:16], 16) < share * 2**64 for name in records["id"].to_pylist()], bool)
    statistics.add(records, int(aside.sum()))
    return records.filter(~aside), records.filter(aside)
