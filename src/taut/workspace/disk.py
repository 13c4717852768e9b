"""Reads and writes in a tree that a jail may be changing. No link is ever followed."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from taut.paths import name_of, parent
from taut.workspace.entry import Entry

# Each write is made under this name and renamed. A leftover is removed by the next walk.
SCRATCH = ".taut-scratch"


def fd_path(fd: int) -> str:
    return f"/proc/self/fd/{fd}"


def open_exact(path: str, flags: int = os.O_RDONLY) -> int:
    """Open what is at exactly this path, and fail if a link on the way led elsewhere."""
    fd = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY)
    if os.readlink(fd_path(fd)) != path:
        os.close(fd)
        raise FileNotFoundError(errno.ENOENT, "The path changed while it was opened", path)
    return fd


@contextmanager
def closing_fd(fd: int) -> Iterator[int]:
    try:
        yield fd
    finally:
        os.close(fd)


def open_regaining(path: str, flags: int, bits: int) -> int:
    """Open a path, first giving its owner back the access that a command took to hide it."""
    try:
        return open_exact(path, flags)
    except PermissionError:
        add_mode(path, bits)
        return open_exact(path, flags)


def add_mode(path: str, bits: int) -> None:
    with closing_fd(open_exact(path, os.O_PATH)) as fd:
        os.chmod(fd_path(fd), stat.S_IMODE(os.fstat(fd).st_mode) | bits)


def copy_bytes(source: int, target: int, size: int) -> None:
    offset = 0
    while offset < size and (sent := os.sendfile(target, source, offset, size - offset)):
        offset += sent


@contextmanager
def _folder_of(path: str) -> Iterator[int]:
    """The folder that holds `path`, writable for the moment."""
    with closing_fd(open_regaining(parent(path), os.O_DIRECTORY, 0o500)) as fd:
        mode = stat.S_IMODE(os.fstat(fd).st_mode)
        locked = not os.access(fd_path(fd), os.W_OK | os.X_OK)
        if locked:
            os.fchmod(fd, mode | 0o700)
        try:
            yield fd
        finally:
            if locked:
                os.fchmod(fd, mode)


def _replace(path: str, create: Callable[[int], None]) -> None:
    """A new inode, so that neither an open handle nor another name reaches the result."""
    with _folder_of(path) as folder:
        try:
            with suppress(FileNotFoundError):
                os.unlink(SCRATCH, dir_fd=folder)
            create(folder)
            os.rename(SCRATCH, name_of(path), src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(OSError):
                os.unlink(SCRATCH, dir_fd=folder)


def put_file(path: str, mode: int, fill: Callable[[int], None], over: Entry | None = None) -> None:
    """With `over`, raises FileExistsError if another file has taken that one's place."""

    def create(folder: int) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with closing_fd(os.open(SCRATCH, flags, 0o600, dir_fd=folder)) as fd:
            fill(fd)
            os.fchmod(fd, mode & 0o777)
        if over is not None:
            there = os.lstat(name_of(path), dir_fd=folder)
            if (there.st_size, there.st_mtime) != (over.size, over.modified):
                raise FileExistsError(path)

    _replace(path, create)


def put_symlink(path: str, target: bytes) -> None:
    _replace(path, lambda folder: os.symlink(target, SCRATCH, dir_fd=folder))


def put_hard_link(path: str, source: str) -> None:
    _replace(path, lambda folder: os.link(source, SCRATCH, dst_dir_fd=folder))


def put_folder(path: str, mode: int) -> None:
    with _folder_of(path) as folder, suppress(FileExistsError):
        os.mkdir(name_of(path), 0o700, dir_fd=folder)
    with closing_fd(open_exact(path, os.O_PATH | os.O_DIRECTORY)) as fd:
        os.chmod(fd_path(fd), stat.S_IMODE(mode))


def remove(path: str) -> None:
    """Remove a file, a link or an empty folder."""
    with suppress(FileNotFoundError), _folder_of(path) as folder:
        try:
            os.unlink(name_of(path), dir_fd=folder)
        except IsADirectoryError:
            os.rmdir(name_of(path), dir_fd=folder)


def move_aside(path: str) -> None:
    """For a folder that cannot be emptied, such as one too deep for any path."""
    with _folder_of(path) as folder:
        aside = f"displaced-{os.urandom(4).hex()}"
        os.rename(name_of(path), aside, src_dir_fd=folder, dst_dir_fd=folder)


def detach(path: str) -> None:
    """Swap a hard link for an equal copy, so that a write here cannot reach its other names."""
    with closing_fd(open_regaining(path, os.O_RDONLY, 0o400)) as source:
        status = os.fstat(source)

        def fill(target: int) -> None:
            copy_bytes(source, target, status.st_size)
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))

        put_file(path, status.st_mode, fill)
