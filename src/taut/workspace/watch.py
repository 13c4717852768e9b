"""inotify, as hints about where to look. What it cannot watch is looked at every time."""

import ctypes
import os
import struct
import sys
import time

MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE = 2, 4, 8, 64, 128, 256, 512
OVERFLOW, IGNORED, DONT_FOLLOW, IS_FOLDER = 0x4000, 0x8000, 0x2000000, 0x40000000

# A write through mmap shows only as CLOSE_WRITE.
FILE_EVENTS = MODIFY | ATTRIB | CLOSE_WRITE
FOLDER_EVENTS = FILE_EVENTS | MOVED_FROM | MOVED_TO | CREATE | DELETE

_HEADER = struct.Struct("iIII")
_ENCODING = sys.getfilesystemencoding()
_libc = ctypes.CDLL(None)


class Hints:
    def __init__(self) -> None:
        # Each path that an event named, with the time of its latest.
        self.touched: dict[str, float] = {}
        # Those of them whose bytes may differ, whatever their timestamps say.
        self.written: set[str] = set()
        self.new_folders: set[str] = set()
        self.removals = False
        self.overflowed = False


class Watcher:
    """Not thread-safe: the guard's lock covers it."""

    def __init__(self) -> None:
        self.fd: int = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self.hints = Hints()
        self.blind: set[str] = set()
        self._paths: dict[int, str] = {}
        self._files: set[int] = set()

    @property
    def files_watched(self) -> int:
        return len(self._files)

    def watch_folder(self, path: str, opened: str) -> None:
        self._add(path, opened, FOLDER_EVENTS)

    def watch_file(self, path: str, *, needed: bool = True) -> None:
        """A folder's watch misses writes that are made through another hard link."""
        self._add(path, path, FILE_EVENTS | DONT_FOLLOW)
        if not needed:
            self.blind.discard(path)

    def _add(self, path: str, opened: str, events: int) -> None:
        watch = _libc.inotify_add_watch(self.fd, os.fsencode(opened), events)
        if watch < 0:
            self.blind.add(path)
        else:
            self._paths[watch] = path
            self.blind.discard(path)
            if events != FOLDER_EVENTS:
                self._files.add(watch)

    def drain(self) -> Hints:
        """Add the queued events to `hints`, and return just those."""
        fresh = Hints()
        while self.fd >= 0:
            try:
                self._parse(os.read(self.fd, 1 << 16), fresh)
            except BlockingIOError:
                break
        self.hints.touched |= fresh.touched
        self.hints.written |= fresh.written
        self.hints.new_folders |= fresh.new_folders
        self.hints.removals |= fresh.removals
        self.hints.overflowed |= fresh.overflowed
        return fresh

    def is_quiet(self) -> bool:
        """Whether it is certain that nothing has changed since the last `take`."""
        self.drain()
        return not (self.hints.touched or self.hints.overflowed or self.blind)

    def take(self) -> Hints:
        self.drain()
        hints, self.hints = self.hints, Hints()
        return hints

    def _parse(self, data: bytes, hints: Hints) -> None:
        now, offset = time.time(), 0
        while offset < len(data):
            watch, mask, _, length = _HEADER.unpack_from(data, offset)
            offset += _HEADER.size + length
            path = self._paths.get(watch)
            if path is None or mask & IGNORED:
                self._paths.pop(watch, None)
                self._files.discard(watch)
                hints.overflowed |= bool(mask & OVERFLOW)
                continue
            if length:
                name = data[offset - length : offset].rstrip(b"\0")
                path = f"{path}/{name.decode(_ENCODING, 'surrogateescape')}"
            hints.touched[path] = now
            if mask & (DELETE | MOVED_FROM):
                hints.removals = True
            elif mask & IS_FOLDER:
                if mask & (CREATE | MOVED_TO):
                    hints.new_folders.add(path)
            elif not mask & ATTRIB:
                hints.written.add(path)

    def close(self) -> None:
        if self.fd >= 0:
            os.close(self.fd)
            self.fd = -1
