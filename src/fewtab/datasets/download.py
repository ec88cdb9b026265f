"""Downloads datasets at their pinned commits. A file enters the cache only if it has the pinned hash."""

import tarfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from fewtab.artifacts import atomic
from fewtab.datasets.copies import LocalDataset, archived_folder, folder_hash, reading, sha256
from fewtab.datasets.readers import totto
from fewtab.datasets.upstream import GITHUB, TOTTO_ARCHIVE, TOTTO_HOST, TOTTO_PATH, Upstream
from fewtab.errors import FewtabError

LARGEST_DOWNLOAD = 2 << 30  # bytes
RETRIES = 3  # in a row without progress
BACKOFF_SECONDS = 1.0  # doubled for each retry


def download(upstream: Upstream, cache: Path, host: str) -> LocalDataset:
    """Fetches the pinned files that the cache lacks or has damaged."""
    copy = LocalDataset(cache / upstream.name)
    repository = f"{host.rstrip('/')}/{upstream.repository}"
    for path, pinned in upstream.hashes.items():
        if copy.matches(path, pinned):
            continue
        # A folder comes in the repository's archive: one request, not one for each of thousands of small files.
        is_folder = path.endswith("/")
        url = (
            f"{repository}/archive/{upstream.commit}.tar.gz"
            if is_folder
            else f"{repository}/raw/{upstream.commit}/{path}"
        )
        with fetched(url, cache) as file, atomic(copy.root / path) as partial:
            found = _unpack_folder(url, file, path, partial) if is_folder else sha256(file.move(partial).read_bytes())
            if found != pinned:
                raise FewtabError(f"{url}: the SHA-256 of {path} is {found}, not the pinned {pinned}")
    return copy


def _unpack_folder(url: str, archive: Path, path: str, target: Path) -> str:
    """Returns the hash of the files, since that of an archive changes with the server's compression."""
    try:
        files = archived_folder(archive, path.rstrip("/"))
    except tarfile.TarError as error:
        raise FewtabError(f"{url}: not a whole archive ({error})") from error
    target.mkdir()
    for name, content in files.items():
        (target / name).write_bytes(content)
    return folder_hash(files)


def download_totto(upstream: Upstream, cache: Path, host: str) -> LocalDataset:
    """Fetches ToTTo's archive. Its authors publish no hash, so only the archive's checksums are tested."""
    copy = LocalDataset(cache / upstream.name)
    if not copy.find("totto_data.zip"):
        mirror = host.rstrip("/")
        url = f"{TOTTO_HOST if mirror == GITHUB else mirror}/{TOTTO_PATH}"
        with fetched(url, cache) as file, atomic(copy.root / "totto_data.zip") as partial:
            with reading(upstream.name, copy), zipfile.ZipFile(file) as archive:
                if damaged := archive.testzip():
                    raise FewtabError(f"{url}: {damaged} is damaged")
            file.move(partial)
    return copy


def download_linearised(upstream: Upstream, cache: Path, host: str) -> LocalDataset:
    """Fetches the linearised ToTTo. Its files are the first 7,000 lines of members of one archive."""
    copy = LocalDataset(cache / upstream.name)
    if wanted := {name: pinned for name, pinned in upstream.hashes.items() if not copy.matches(name, pinned)}:
        url = f"{host.rstrip('/')}/{upstream.repository}/raw/{upstream.commit}/{TOTTO_ARCHIVE}"
        with fetched(url, cache) as file, reading(upstream.name, copy), zipfile.ZipFile(file) as archive:
            for name, pinned in wanted.items():
                members = (member for member in archive.namelist() if PurePosixPath(member).name == name)
                heads = (b"".join(islice(archive.open(member), totto.LINEARISED_LINES)) for member in members)
                if (content := next((head for head in heads if sha256(head) == pinned), None)) is None:
                    raise FewtabError(f"{url}: it has no {name} with the pinned SHA-256 {pinned}")
                with atomic(copy.root / name) as partial:
                    partial.write_bytes(content)
    return copy


@contextmanager
def fetched(url: str, cache: Path) -> Iterator[Path]:
    """Yields a temporary file with the content of `url`. If the transfer fails, the next call resumes it."""
    file = cache / ".downloads" / sha256(url.encode())[:16]
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock")):
        try:
            _fetch(url, file)
        except requests.RequestException as error:
            raise FewtabError(
                f"{url}: {error}. Run again to resume, or set datasets.folder to read local copies"
            ) from error
        try:
            yield file
        finally:
            file.unlink(missing_ok=True)


def _fetch(url: str, target: Path) -> None:
    """Appends the rest of `url` to `target`. urllib3 retries up to a response's headers, and this loop its body."""
    retry = Retry(RETRIES, backoff_factor=BACKOFF_SECONDS, status_forcelist=(429, 500, 502, 503, 504))
    progress = tqdm(desc=url.rpartition("/")[2], unit="B", unit_scale=True, disable=None)
    with requests.Session() as session, target.open("ab") as file, progress:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        failures, longest = 0, file.tell()
        while True:
            start = file.tell()
            headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
            with session.get(url, headers=headers, stream=True, timeout=(10, 60)) as response:
                resumed = response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
                if start and response.status_code in (200, 206, 416) and not resumed:
                    file.seek(file.truncate(0))
                    if response.status_code != 200:
                        continue
                response.raise_for_status()
                try:
                    for chunk in response.iter_content(1 << 16):
                        progress.update(file.write(chunk))
                        if file.tell() > LARGEST_DOWNLOAD:
                            file.truncate(0)
                            raise FewtabError(f"{url}: larger than {LARGEST_DOWNLOAD:,} bytes")
                    return
                except requests.RequestException:
                    failures = 0 if file.tell() > longest else failures + 1
                    longest = max(longest, file.tell())
                    if failures >= RETRIES:
                        raise
            time.sleep(BACKOFF_SECONDS * 2**failures)
