"""From the settings to the datasets they name, whether downloaded, local or generated."""

import logging
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fewtab.datasets.copies import LocalDataset, find_copy
from fewtab.datasets.dataset import Dataset
from fewtab.datasets.download import default_cache, download
from fewtab.datasets.readers import chase, crosswoz, dusql, imtqa, kdconv, retqa, sample, tableqa, xinfotabs
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.upstream import UPSTREAMS
from fewtab.errors import FewtabError

logger = logging.getLogger(__name__)

READERS: dict[str, Callable[[LocalDataset, DatasetSettings], Dataset]] = {
    "im-tqa": imtqa.read,
    "chase": chase.read,
    "xinfotabs-zh": xinfotabs.read,
    "kdconv": kdconv.read,
    "crosswoz-db": crosswoz.read,
    "retqa": retqa.read,
    "tableqa": tableqa.read,
    "dusql": dusql.read,
}
_DAMAGED = (EOFError, OSError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_MISSHAPEN = (AttributeError, LookupError, StopIteration, TypeError, ValueError)


def load_datasets(settings: DatasetSettings) -> list[Dataset]:
    # Every copy is found before any is read, so that a missing one is reported at once.
    copies: dict[str, LocalDataset] = {name: _open_copy(name, settings) for name in settings.names if name != "sample"}
    copies |= {
        name: LocalDataset(Path(at)) for name, at in (("tableqa", settings.tableqa), ("dusql", settings.dusql)) if at
    }
    generated = [sample.generate(settings)] if "sample" in settings.names else []
    return generated + [_read(name, copy, settings) for name, copy in copies.items()]


def _open_copy(name: str, settings: DatasetSettings) -> LocalDataset:
    if settings.folder:
        return find_copy(Path(settings.folder), UPSTREAMS[name])
    return download(UPSTREAMS[name], default_cache(), settings.upstream)


@contextmanager
def reading(name: str, copy: LocalDataset) -> Iterator[None]:
    try:
        yield
    except _DAMAGED + _MISSHAPEN as error:
        raise FewtabError(f"{copy.root}: not readable as {name} ({type(error).__name__}: {error})") from error


def _read(name: str, copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    with reading(name, copy):
        dataset = READERS[name](copy, settings)
        if settings.folder and name in UPSTREAMS:
            for path, pinned in UPSTREAMS[name].hashes.items():
                if copy.find(path) and not copy.matches(path, pinned):
                    logger.warning("%s is not the pinned version, so scores on it are not comparable", copy.find(path))
    return dataset
