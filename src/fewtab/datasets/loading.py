"""Loads the datasets that the settings name, from a download, a local copy or the generated sample."""

import logging
from collections.abc import Callable
from pathlib import Path

from fewtab import paths
from fewtab.datasets.copies import LocalDataset, find_copy, reading
from fewtab.datasets.dataset import Dataset
from fewtab.datasets.download import download, download_linearised, download_totto
from fewtab.datasets.readers import crosswoz, fetaqa, imtqa, kdconv, sample, text_to_sql, totto, xinfotabs
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.upstream import UPSTREAMS

logger = logging.getLogger(__name__)

READERS: dict[str, Callable[[LocalDataset, DatasetSettings], Dataset]] = {
    "im-tqa": imtqa.read,
    "chase": text_to_sql.read_chase,
    "xinfotabs-zh": xinfotabs.read,
    "kdconv": kdconv.read,
    "crosswoz-db": crosswoz.read,
    "retqa": text_to_sql.read_retqa,
    "tableqa": text_to_sql.read_tableqa,
    "dusql": text_to_sql.read_dusql,
}
FILL_READERS = {"totto": totto.read_original, "totto_linearised": totto.read_linearised, "fetaqa": fetaqa.read}


def load_datasets(settings: DatasetSettings) -> list[Dataset]:
    """The datasets of the FewTUD tasks. All are located before any is read, so a missing one is reported at once."""
    copies: dict[str, LocalDataset] = {name: _locate(name, settings) for name in settings.names if name != "sample"}
    restricted = {"tableqa": settings.tableqa, "dusql": settings.dusql}
    copies |= {name: LocalDataset(Path(folder)) for name, folder in restricted.items() if folder}
    datasets = [sample.generate(settings)] if "sample" in settings.names else []
    for name, copy in copies.items():
        with reading(name, copy):
            datasets.append(READERS[name](copy, settings))
            if settings.folder and name in UPSTREAMS:
                _warn_if_changed(name, copy)
    return datasets


def load_fill_source(name: str, settings: DatasetSettings) -> totto.TrainAndQuery:
    """The examples of one English dataset of the fill task."""
    copy = _locate(name, settings)
    with reading(name, copy):
        return FILL_READERS[name](copy)


def _locate(name: str, settings: DatasetSettings) -> LocalDataset:
    if settings.folder:
        return find_copy(Path(settings.folder), UPSTREAMS[name])
    fetch = {"totto": download_totto, "totto_linearised": download_linearised}.get(name, download)
    return fetch(UPSTREAMS[name], paths.cache() / "datasets", settings.upstream)


def _warn_if_changed(name: str, copy: LocalDataset) -> None:
    for path, pinned in UPSTREAMS[name].hashes.items():
        if copy.find(path) and not copy.matches(path, pinned):
            logger.warning("%s is not the pinned version, so scores on it are not comparable", copy.find(path))
