"""Reading a local copy of a dataset: upstream's layout or a flattened one, compressed or not."""

import gzip
import hashlib
import io
import json
import tarfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fewtab.datasets.upstream import Upstream
from fewtab.errors import FewtabError

_FILE_ENDINGS = ("", ".gz")
_FOLDER_ENDINGS = ("", ".tar.xz", ".tar.gz")


@dataclass(frozen=True)
class LocalDataset:
    """Files are asked for by their upstream path; leading folders of it may be missing from the copy."""

    root: Path

    def find(self, path: str) -> Path | None:
        parts = PurePosixPath(path).parts
        endings = _FOLDER_ENDINGS if path.endswith("/") else _FILE_ENDINGS
        places = (self.root / ("/".join(parts[start:]) + end) for start in range(len(parts)) for end in endings)
        return next((place for place in places if place.exists()), None)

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
        """A member of a zip file, which the user may have unpacked where it lay."""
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
