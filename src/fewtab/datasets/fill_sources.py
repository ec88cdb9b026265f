"""The English datasets of the fill task: finding or downloading a copy, and reading it."""

import zipfile
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Literal

from fewtab.artifacts import atomic
from fewtab.datasets.copies import LocalDataset, find_copy, sha256
from fewtab.datasets.download import default_cache, download, fetch
from fewtab.datasets.loading import reading
from fewtab.datasets.readers import fetaqa, totto
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.upstream import TOTTO_ARCHIVE, TOTTO_URL, UPSTREAMS, Upstream
from fewtab.errors import FewtabError

type FillSource = Literal["totto", "totto_linearised", "fetaqa"]
_READERS = {"totto": totto.read_original, "totto_linearised": totto.read_linearised, "fetaqa": fetaqa.read}
_ORIGINAL = Upstream("totto", "google-research-datasets/ToTTo", "", {})


def load_fill_source(name: FillSource, settings: DatasetSettings) -> totto.Shares:
    upstream = UPSTREAMS.get(name, _ORIGINAL)
    if settings.folder:
        copy = find_copy(Path(settings.folder), upstream)
    elif name == "totto":
        copy = download_totto(default_cache())
    else:
        copy = (download_linearised if name == "totto_linearised" else download)(
            upstream, default_cache(), settings.upstream
        )
    with reading(name, copy):
        return _READERS[name](copy)


def download_totto(cache: Path, url: str = TOTTO_URL) -> LocalDataset:
    """Its authors publish no hash, so the archive's own checksums are all that is tested."""
    copy = LocalDataset(cache / "totto")
    if not copy.find("totto_data.zip"):
        with atomic(copy.root / "totto_data.zip") as partial:
            fetch(url, partial)
            with reading("totto", copy), zipfile.ZipFile(partial) as archive:
                if damaged := archive.testzip():
                    raise FewtabError(f"{url}: {damaged} is damaged")
    return copy


def download_linearised(upstream: Upstream, cache: Path, host: str) -> LocalDataset:
    """The pins are of the lines that are used, which come from one archive."""
    copy = LocalDataset(cache / upstream.name)
    if wanted := {name: pinned for name, pinned in upstream.hashes.items() if not copy.matches(name, pinned)}:
        url = f"{host.rstrip('/')}/{upstream.repository}/raw/{upstream.commit}/{TOTTO_ARCHIVE}"
        with atomic(copy.root / TOTTO_ARCHIVE) as partial:
            fetch(url, partial)
            with reading(upstream.name, copy), zipfile.ZipFile(partial) as archive:
                for name, pinned in wanted.items():
                    members = (member for member in archive.namelist() if PurePosixPath(member).name == name)
                    heads = (b"".join(islice(archive.open(member), totto.LINEARISED_LINES)) for member in members)
                    if (content := next((head for head in heads if sha256(head) == pinned), None)) is None:
                        raise FewtabError(f"{url}: it has no {name} with the pinned SHA-256 {pinned}")
                    with atomic(copy.root / name) as file:
                        file.write_bytes(content)
    return copy
