"""One secret file, and the file with placeholders that is mounted over it in the jail.

A mount sticks to a directory entry, as an open descriptor does. So the descriptor's path tells
where the mount has moved with its folder, and that it fell off when the file was replaced.
"""

import errno
import os
import stat
from collections.abc import Callable

from taut.jail.jail import Jail
from taut.vault.discovery import MAX_FILE_BYTES, read_all
from taut.vault.formats import Kind
from taut.vault.placeholders import Rendering, UnsafeEdit
from taut.workspace.disk import closing_fd, fd_path


class StandIn:
    """Owns `descriptor`, which is open on the real file."""

    def __init__(
        self, path: str, kind: Kind, descriptor: int, is_public: Callable[[str], bool]
    ) -> None:
        self.path = path
        self.kind = kind
        self.writable = False
        self._real_fd = descriptor
        self._shown_fd: int | None = None
        self._is_public = is_public
        self.real = read_all(descriptor)
        self.rendering = Rendering(self.real, kind, is_public)
        self.shown = self.rendering.shown

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def edited(self) -> bool:
        """Whether the agent has changed it since the user last did."""
        return self.shown != self.rendering.shown

    def status(self) -> os.stat_result:
        return os.fstat(self._real_fd)

    def cover(self, jail: Jail) -> None:
        """Mount it in a live jail. Raises OSError if the real file has moved or gone."""
        jail.cover(self.path, self.shown, writable=True)
        self.attach(jail.open(self.path, os.O_RDWR | os.O_NOFOLLOW))

    def attach(self, shown_fd: int) -> None:
        """Take over a descriptor that is open for writing on the mounted file."""
        # If a command moved the folder during the mount, this is another file, or the real one.
        if read_all(shown_fd) != self.shown:
            os.close(shown_fd)
            raise FileNotFoundError(errno.ENOENT, "It moved while taut covered it", self.path)
        self._shown_fd = shown_fd
        # git compares the executable bit.
        os.fchmod(
            shown_fd, stat.S_IMODE(self.status().st_mode) & (0o777 if self.writable else 0o555)
        )

    def follow(self) -> bool:
        """Update `path`. False once the real file has been replaced or removed."""
        path = os.readlink(fd_path(self._real_fd))
        if path != self.path and path.endswith(" (deleted)"):
            try:
                if not os.path.samestat(os.lstat(path), self.status()):
                    return False
            except OSError:
                return False
        self.path = path
        return True

    def is_stale(self) -> bool:
        return read_all(self._real_fd) != self.real

    def refresh(self) -> None:
        """Show what the user has changed in the real file."""
        self.real = read_all(self._real_fd)
        self.rendering = Rendering(self.real, self.kind, self._is_public)
        self.shown = self.rendering.shown
        self.reset()

    def edit(self) -> bytes | None:
        """What a command has left in the mounted file, if that is new."""
        if self._shown_fd is None:
            return None
        content = read_all(self._shown_fd)
        return None if content == self.shown else content

    def apply(self, edited: bytes, *, may_drop: bool) -> None:
        """Carry an edit to the real file, or raise UnsafeEdit and leave that as it is."""
        if not self.writable:
            raise UnsafeEdit("the agent may not change this file")
        if len(edited) > MAX_FILE_BYTES:
            raise UnsafeEdit("it is over 1 MB")
        if not self.follow() or self.is_stale():
            raise UnsafeEdit("the user changed the file meanwhile")
        real = self.rendering.restore(edited, may_drop=may_drop)
        try:
            # In place: a new file would not be under the mount.
            with closing_fd(os.open(fd_path(self._real_fd), os.O_RDWR)) as descriptor:
                _overwrite(descriptor, real)
        except OSError as error:
            raise UnsafeEdit(f"the real file cannot be written ({error.strerror})") from error
        self.real, self.shown = real, edited

    def reset(self) -> None:
        if self._shown_fd is not None:
            _overwrite(self._shown_fd, self.shown)

    def close(self) -> None:
        os.close(self._real_fd)
        if self._shown_fd is not None:
            os.close(self._shown_fd)


def _overwrite(descriptor: int, data: bytes) -> None:
    """The new tail goes first, so that a full disk stops the write before anything is lost."""
    size = os.fstat(descriptor).st_size
    try:
        position = size
        while position < len(data):
            position += os.pwrite(descriptor, data[position:], position)
    except OSError:
        os.ftruncate(descriptor, size)
        raise
    os.pwrite(descriptor, data[:size], 0)
    os.ftruncate(descriptor, len(data))
