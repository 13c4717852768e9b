"""A path whose every operation the kernel resolves in the jail's view.

It offers what tau's file tools ask of a `Path`, and is deliberately not `os.PathLike`: any
other use fails instead of reaching the host's files.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from shlex import quote
from typing import IO, Any, Self

from taut.errors import Refusal, TautError
from taut.jail.jail import Jail
from taut.jail.view import HOME
from taut.paths import within


class JailPath:
    def __init__(self, jail: Jail, path: PurePosixPath) -> None:
        self._jail = jail
        self._path = path
        # Opened once, so that all of one call's questions are about the same file.
        self._reading: int | None = None

    def __del__(self) -> None:
        if self._reading is not None:
            os.close(self._reading)

    def __str__(self) -> str:
        return str(self._path)

    @property
    def parent(self) -> Self:
        return type(self)(self._jail, self._path.parent)

    def resolve(self) -> PurePosixPath:
        """Only a key for tau's per-file lock."""
        return PurePosixPath(os.path.normpath(self._path))

    def _readable(self) -> int:
        if self._reading is None:
            self._reading = self._jail.open(str(self))
        return self._reading

    def stat(self) -> os.stat_result:
        return os.fstat(self._readable())

    def exists(self) -> bool:
        try:
            self.stat()
        except (FileNotFoundError, NotADirectoryError):
            if self._is_hidden():
                raise self._refusal("read", "is outside what the jail shows") from None
            return False
        return True

    def is_dir(self) -> bool:
        return stat.S_ISDIR(self.stat().st_mode)

    def mkdir(self, *, parents: bool, exist_ok: bool) -> None:
        """Left to the write that follows, which mostly finds its folder there."""

    def _writable(self) -> int:
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        with self._explaining_read_only():
            try:
                return self._jail.open(str(self), flags)
            except FileNotFoundError:
                self._jail.make_folders(str(self.parent))
                return self._jail.open(str(self), flags)

    def open(self, mode: str = "rb", encoding: str | None = None) -> IO[Any]:
        descriptor = self._writable() if "w" in mode else os.dup(self._readable())
        if not stat.S_ISREG(os.fstat(descriptor).st_mode) and str(self) != os.devnull:
            os.close(descriptor)
            raise OSError(f"{self} is not a regular file")
        os.lseek(descriptor, 0, os.SEEK_SET)
        return open(descriptor, mode, encoding=encoding)

    def read_bytes(self) -> bytes:
        data: bytes = self._read("rb", None)
        return data

    def read_text(self, encoding: str) -> str:
        text: str = self._read("r", encoding)
        return text

    def _read(self, mode: str, encoding: str | None) -> Any:
        megabytes = self._jail.policy.max_output_mb
        with self.open(mode, encoding) as file:
            size = os.fstat(file.fileno()).st_size
            if size > megabytes << 20:
                raise TautError(
                    f"{self} is larger than {megabytes} MB ([limits] output_mb)."
                    " Read a part of it with bash."
                )
            # Bounded, since the file may still be growing. Kernel files report no size.
            return file.read(size or 1 << 20)

    def write_text(self, text: str, encoding: str) -> None:
        data = text.encode(encoding)
        with self.open("wb") as file:
            file.write(data)

    @property
    def is_private(self) -> bool:
        """Whether it lies in the jail's own home or scratch folders."""
        view = self._jail.view
        in_workspace = view.writes(str(self.resolve()))
        return not in_workspace and view.nearest(self._host_guess())[1].kind == "private"

    def _host_guess(self) -> str:
        """Chooses a message's wording, never what is opened."""
        path = str(self.resolve())
        for place, mount in self._jail.view.mounts.items():
            if mount.kind == "link" and within(path, place):
                path = os.path.join(os.path.dirname(place), mount.source) + path[len(place) :]
                break
        return os.path.realpath(path)

    def _is_hidden(self) -> bool:
        path = self._host_guess()
        place, mount = self._jail.view.nearest(path)
        return mount.kind == "empty" or place == HOME

    @contextmanager
    def _explaining_read_only(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno != errno.EROFS:
                raise
            raise self._refusal("write", "is read-only in the jail") from None

    def _refusal(self, access: str, problem: str) -> Refusal:
        path = self._host_guess()
        folder = os.path.dirname(path)
        # A write grant needs something that exists.
        if (
            access == "write"
            and not self._jail.view.shows(path)
            and not within(Path.home(), folder)
        ):
            path = folder
        shown = f"~{path[len(HOME) :]}" if within(path, HOME) else quote(path)
        return Refusal(f"files.{access}", f"{self} {problem}", f"--allow-{access} {shown}")
