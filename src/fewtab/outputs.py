"""Writes the file or folder that a user named, without losing or exposing any of the user's data.

Each output gets a receipt: the hash of every file written. A later run may replace a file that still has its hash.
"""

import os
import signal
import stat
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from fewtab import paths
from fewtab.artifacts import os_errors, read_json, write_json
from fewtab.errors import FewtabError
from fewtab.hashing import file_hash, json_hash

RECEIPT = ".fewtab-output.json"  # a folder holds its receipt; a file's is in the cache


class Output:
    """A destination. Make it before the work, to refuse a bad one early, and write it through `writing`.

    `inputs` are the files and folders that the output is made from. `companions` are suffixes of files that are
    written beside an output file, such as ".filled.json". `force` allows replacing files that have no receipt.
    """

    def __init__(
        self,
        path: Path,
        inputs: Iterable[Path] = (),
        *,
        folder: bool = False,
        companions: Sequence[str] = (),
        force: bool = False,
    ) -> None:
        self.name, self.is_folder, self.force = path, folder, force
        with self._errors():
            self.path = path.resolve()
            self.inputs = [source.resolve() for source in inputs if source.is_file() or source.is_dir()]
            self._input_versions = list(map(_version, self.inputs))
            if folder:
                self._root, self._receipt = self.path, self.path / RECEIPT
                self._check_folder()
            else:
                self._root, self._receipt = self.path.parent, paths.cache() / "outputs" / json_hash(self.path)
                self._check_files([self.path.name + suffix for suffix in ("", *companions)], self._unedited())
            if not os.access(parent := self._nearest_folder(), os.W_OK | os.X_OK):
                raise FewtabError(f"{path}: no permission to write in {parent}")

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yields a private path to write at. If the block succeeds, all that it wrote moves into place, or none."""
        with (
            _cleanup_on_sigterm(),
            self._errors(),
            TemporaryDirectory(".partial", ".fewtab-", self._nearest_folder()) as scratch,
        ):
            staged = Path(scratch, "new")
            staged.mkdir()
            yield staged if self.is_folder else staged / self.path.name
            hashes = {name: file_hash(staged / name) for name in _file_names(staged)}
            if self.is_folder:
                write_json(staged / RECEIPT, hashes)
            replaced = self._unedited()
            self._check_files(hashes, replaced)  # again: the work may have taken hours
            self._restrict_modes(staged)
            self._move_into_place(staged, replaced)
        if not self.is_folder:
            with suppress(OSError):  # without a receipt, the next run asks for --force
                self._receipt.parent.mkdir(0o700, parents=True, exist_ok=True)
                write_json(self._receipt, hashes)

    def check_inputs_unchanged(self) -> None:
        for source, version in zip(self.inputs, self._input_versions, strict=True):
            if _version(source) != version:
                raise FewtabError(f"{source} changed while this command ran; nothing was written")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with os_errors(self.name):
                yield
        except OSError as error:
            raise FewtabError(f"{self.name}: {error.strerror or error}; nothing was written") from error

    def _nearest_folder(self) -> Path:
        """The deepest folder that exists on the way to the output. Files staged in it can be renamed into place."""
        nearest = next(path for path in (self._root, *self._root.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise FewtabError(f"{self.name}: {nearest} is not a folder")
        return nearest

    def _unedited(self) -> set[str]:
        """The names of the files that an earlier run wrote here, and that nobody has changed."""
        try:
            receipt = read_json(self._receipt) if self._receipt.is_file() else {}
        except FewtabError:
            return set()
        return {
            name
            for name in (receipt if isinstance(receipt, dict) else ())
            if _is_plain_file(file := self._root / name)
            and file.is_relative_to(self._root)
            and file_hash(file) == receipt[name]
        }

    def _check_folder(self) -> None:
        for source in self.inputs:
            if source.is_relative_to(self.path) or self.path.is_relative_to(source):
                raise FewtabError(f"{self.name}: it overlaps the input {source}; name a new folder")
        if self.path.is_dir() and not self.force:
            unedited = self._unedited() | {RECEIPT}
            if other := next((name for name in _file_names(self.path) if name not in unedited), None):
                raise FewtabError(
                    f"{self.name}: it already holds something else ({other}); name a new folder, or use --force"
                )

    def _check_files(self, names: Iterable[str], unedited: set[str]) -> None:
        for name in names:
            file = self._root / name
            if not os.path.lexists(file) and file.resolve() == file:
                continue
            shown = self.name if file == self.path else file
            if not _is_plain_file(file):
                raise FewtabError(f"{shown}: it is {'a folder' if file.is_dir() else 'not a regular file'}")
            in_input_folder = name not in unedited and any(map(file.is_relative_to, self.inputs))
            if in_input_folder or any(map(file.samefile, self.inputs)):
                raise FewtabError(f"{shown}: it is an input of this command; name a new file")
            if name not in unedited and not self.force:
                raise FewtabError(
                    f"{shown}: it exists, and is not an unedited output of fewtab; name a new file, or use --force"
                )

    def _restrict_modes(self, staged: Path) -> None:
        """Gives every file the umask's mode, less the access that an input or a replaced file denies."""
        default, names = staged.stat(), list(_file_names(staged))
        mode = stat.S_IMODE(default.st_mode)
        for source in filter(Path.exists, [*self.inputs, *(self._root / name for name in names)]):
            status = source.stat()
            others = status.st_mode & stat.S_IROTH
            group = status.st_mode & stat.S_IRGRP if status.st_gid == default.st_gid else others
            mode &= ~((0 if group else stat.S_IRWXG) | (0 if others else stat.S_IRWXO))
        for folder, _, files in staged.walk():
            folder.chmod(mode)
            for name in files:
                (folder / name).chmod(mode & 0o666)

    def _move_into_place(self, staged: Path, replaced: set[str]) -> None:
        """Sets the earlier files aside, then moves the new ones in. Any failure undoes every move."""
        aside = (staged.with_name(f"old-{number}") for number in count())
        with ExitStack() as undo:

            def move(source: Path, target: Path) -> None:
                undo.callback(lambda: source.exists() or target.rename(source))
                source.rename(target)

            def merge(source: Path, target: Path) -> None:
                if not os.path.lexists(target):
                    move(source, target)
                elif target.is_symlink() or not (source.is_dir() and target.is_dir()):
                    raise FewtabError(f"{self.name}: {target} is in the way; nothing was written")
                else:  # a manifest marks its folder as finished, and an output implies its companions
                    for entry in sorted(source.iterdir(), key=lambda p: p.name in ("manifest.json", self.path.name)):
                        merge(entry, target / entry.name)

            for name in replaced.union(_file_names(staged)):
                if _is_plain_file(self._root / name):
                    move(self._root / name, next(aside))
            self._root.parent.mkdir(parents=True, exist_ok=True)
            merge(staged, self._root)
            undo.pop_all()
        for folder in sorted({parent for name in replaced for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it is still in use
                (self._root / folder).rmdir()


def _file_names(folder: Path) -> Iterator[str]:
    """The relative path of everything below `folder` but its subfolders. Links are listed, not followed."""
    return ((parent / name).relative_to(folder).as_posix() for parent, _, names in folder.walk() for name in names)


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and path.resolve() == path


@contextmanager
def _cleanup_on_sigterm() -> Iterator[None]:
    """Makes SIGTERM unwind the block before the process exits, unless the program handles that signal itself."""

    def terminate(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, terminate))
        yield
