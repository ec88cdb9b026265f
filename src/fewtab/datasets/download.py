"""Downloading a dataset at its pinned commit. Nothing is kept unless its hash is the pinned one."""

import tarfile
import tempfile
import zipfile
from itertools import islice
from pathlib import Path, PurePosixPath

import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from fewtab.artifacts import atomic
from fewtab.datasets.copies import LocalDataset, archived_folder, folder_hash, reading, sha256
from fewtab.datasets.readers import totto
from fewtab.datasets.upstream import TOTTO_ARCHIVE, TOTTO_URL, Upstream
from fewtab.errors import FewtabError

LARGEST_DOWNLOAD = 2 << 30  # bytes
_RETRIES = Retry(total=3, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))


def download(upstream: Upstream, cache: Path, host: str) -> LocalDataset:
    """Fetch whatever the cache lacks or has damaged."""
    copy = LocalDataset(cache / upstream.name)
    repository = f"{host.rstrip('/')}/{upstream.repository}"
    for path, pinned in upstream.hashes.items():
        if copy.matches(path, pinned):
            continue
        with atomic(copy.root / path) as partial:
            if path.endswith("/"):
                # One request for the repository, not one for each of thousands of small files.
                url = f"{repository}/archive/{upstream.commit}.tar.gz"
                found = _fetch_folder(url, path, partial)
            else:
                url = f"{repository}/raw/{upstream.commit}/{path}"
                fetch(url, partial)
                found = sha256(partial.read_bytes())
            if found != pinned:
                raise FewtabError(f"{url}: the SHA-256 of {path} is {found}, not the pinned {pinned}")
    return copy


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


def _fetch_folder(url: str, path: str, target: Path) -> str:
    """Returns the hash of the files, since that of an archive changes with the server's compression."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "repository.tar.gz")
        fetch(url, archive)
        try:
            files = archived_folder(archive, path.rstrip("/"))
        except tarfile.TarError as error:
            raise FewtabError(f"{url}: not a whole archive ({error})") from error
    target.mkdir()
    for name, content in files.items():
        (target / name).write_bytes(content)
    return folder_hash(files)


def fetch(url: str, target: Path) -> None:
    try:
        with requests.Session() as session, target.open("wb") as file:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=_RETRIES))
            response = session.get(url, stream=True, timeout=(10, 60))
            response.raise_for_status()
            with tqdm(desc=url.rpartition("/")[2], unit="B", unit_scale=True, disable=None) as progress:
                for chunk in response.iter_content(1 << 16):
                    progress.update(file.write(chunk))
                    if file.tell() > LARGEST_DOWNLOAD:
                        raise FewtabError(f"{url}: larger than {LARGEST_DOWNLOAD:,} bytes")
    except requests.RequestException as error:
        raise FewtabError(f"{url}: {error}. To read local copies instead, set datasets.folder") from error
