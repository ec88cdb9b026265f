"""Reads a local copy of a dataset: upstream's layout or a flattened one, compressed or not."""

import gzip
import hashlib
import io
import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fewtab.datasets.upstream import Upstream
from fewtab.errors import FewtabError

_FILE_ENDINGS = ("", ".gz")
_FOLDER_ENDINGS = ("", ".tar.xz", ".tar.gz")
_DAMAGED_FILE = (EOFError, OSError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_WRONG_CONTENT = (AttributeError, LookupError, StopIteration, TypeError, ValueError)


@dataclass(frozen=True)
class LocalDataset:
    """A dataset's folder. Files are named by their upstream path, whose leading folders the copy may lack."""

    root: Path

    def find(self, path: str) -> Path | None:
        parts = PurePosixPath(path).parts
        endings = _FOLDER_ENDINGS if path.endswith("/") else _FILE_ENDINGS
        candidates = (self.root / ("/".join(parts[start:]) + end) for start in range(len(parts)) for end in endings)
        return next((candidate for candidate in candidates if candidate.exists()), None)

    def locate(self, path: str) -> Path:
        if found := self.find(path):
            return found
        raise FewtabError(f"{self.root}: {path} is missing")

    def read(self, path: str) -> bytes:
        found = self.locate(path)
        return gzip.decompress(found.read_bytes()) if found.suffix == ".gz" else found.read_bytes()

    def json(self, path: str) -> Any:
        return json.loads(self.read(path))

    def json_lines(self, path: str) -> list[Any]:
        return [json.loads(line) for line in self.read(path).splitlines() if line.strip()]

    def zipped_json(self, path: str, member: str) -> Any:
        """A JSON member of a zip file, or the unpacked file if the zip file is absent."""
        if self.find(path) is None:
            return self.json(str(PurePosixPath(path).parent / member))
        with zipfile.ZipFile(io.BytesIO(self.read(path))) as archive:
            return json.loads(archive.read(member))

    def folder(self, path: str) -> dict[str, bytes]:
        """The content of each file in a folder, by name."""
        found = self.locate(path)
        if found.is_dir():
            return {file.name: file.read_bytes() for file in found.iterdir() if not file.name.startswith(".")}
        return archived_folder(found, PurePosixPath(path).name)

    def matches(self, path: str, pinned: str) -> bool:
        if self.find(path) is None:
            return False
        return pinned == (folder_hash(self.folder(path)) if path.endswith("/") else sha256(self.read(path)))


@contextmanager
def reading(name: str, copy: LocalDataset) -> Iterator[None]:
    """Turns an error from a damaged or malformed file into a FewtabError that names the dataset."""
    try:
        yield
    except _DAMAGED_FILE + _WRONG_CONTENT as error:
        raise FewtabError(f"{copy.root}: not readable as {name} ({type(error).__name__}: {error})") from error


def find_copy(folder: Path, upstream: Upstream) -> LocalDataset:
    """The dataset's folder below `folder`, under our name for it or as `git clone` names it."""
    owner, cloned = upstream.repository.split("/")
    for name in (f"zh/{upstream.name}", f"en/{upstream.name}", upstream.name, cloned, owner):
        if (folder / name).is_dir():
            return LocalDataset(folder / name)
    raise FewtabError(f"{folder}: it has no folder {upstream.name}; add it, or take its name out of params.yaml")


def archived_folder(archive: Path, folder: str) -> dict[str, bytes]:
    """The files of a tar archive that lie directly in a folder whose path ends in `folder`."""
    files = {}
    with tarfile.open(archive, "r|*") as stream:
        for member in stream:
            path = PurePosixPath(member.name)
            wanted = member.isfile() and path.parent.match(folder) and not path.name.startswith(".")
            if wanted and (content := stream.extractfile(member)):
                files[path.name] = content.read()
    return files


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def folder_hash(files: Mapping[str, bytes]) -> str:
    return sha256("".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files)).encode())
