"""The workspace as it is now, and as it was at the last review.

`now` follows the disk. `was` holds the reviewed entry of each path that has differed since.
"""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from errno import EACCES, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, EPERM
from operator import attrgetter

from taut.paths import ancestors, name_of, parent
from taut.workspace import disk
from taut.workspace.entries import Entries, Listing
from taut.workspace.entry import DISPOSABLE, Change, Entry, same
from taut.workspace.watch import Watcher

# Gone, and an event says so; or beyond any program's reach.
_OUT_OF_REACH = (ENOENT, ENOTDIR, ELOOP, EACCES, EPERM, ENAMETOOLONG)
# SQLite's integers are signed.
_INODE_BITS = (1 << 63) - 1
_stamped = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


def stamp_of(status: os.stat_result) -> int:
    return hash(_stamped(status))


def entry_of(status: os.stat_result) -> Entry:
    return Entry(
        status.st_mode,
        status.st_size,
        status.st_ino & _INODE_BITS,
        status.st_mtime,
        stamp_of(status),
    )


class Tree:
    def __init__(
        self,
        roots: Sequence[str],
        skipped: Iterable[str],
        watcher: Watcher,
        reviewed: Entries,
    ) -> None:
        self.roots = roots
        self.now = reviewed
        self.was: dict[str, Entry | None] = {}
        # Files that differ on disk and are yet to be copied.
        self.unread: set[str] = set()
        # When an event last named each path in `was`.
        self.touched: dict[str, float] = {}
        # Whether to take back access to what a command made unreadable.
        self.regain = False
        self._skipped = frozenset(skipped)
        self._watcher = watcher
        self._departed: defaultdict[str, set[str]] = defaultdict(set)
        self._disposable_roots: dict[str, str | None] = {}
        # Files with several names: (device, inode, count of names).
        self._shared: dict[str, tuple[int, int, int]] = {}
        self._shared_changed = False
        self._suspect_inodes: set[int] = set()
        self._written: set[str] = set()
        self._visited: set[str] = set()

    def before(self, path: str) -> Entry | None:
        return self.was[path] if path in self.was else self.now.get(path)

    def children(self, folder: str) -> Iterable[str]:
        return self.now.children(folder)

    def ever_in(self, folder: str) -> set[str]:
        """What is in a folder now, or was at the last review."""
        return self.now.children(folder) | self._departed.get(folder, set())

    def disposable_root(self, path: str) -> str | None:
        """The outermost folder of builds, caches or packages that the path is or was in."""
        start = parent(path)
        if start not in self._disposable_roots:
            found = None
            for folder in ancestors(path):
                if not (entry := self.now.get(folder) or self.was.get(folder)):
                    break
                found = folder if entry.content == DISPOSABLE else found
            self._disposable_roots[start] = found
        return self._disposable_roots[start]

    def under(self, path: str) -> Iterator[str]:
        """The path, if it exists, and all below it; each folder comes before its contents."""
        pending = [path] if path in self.now else []
        while pending:
            yield (path := pending.pop())
            pending.extend(self.children(path))

    def changes(self, paths: Iterable[str]) -> list[Change]:
        found = (Change(path, self.before(path), self.now.get(path)) for path in paths)
        return [change for change in found if not same(change.before, change.after)]

    def put(self, path: str, entry: Entry | None) -> None:
        self.was.setdefault(path, self.now.get(path))
        if self._disposable_roots and entry and entry.is_folder:
            self._disposable_roots.clear()
        if entry is not None:
            self.now[path] = entry
        elif self.now.pop(path):
            self._departed[parent(path)].add(path)
            self.unread.discard(path)
            self._watcher.blind.discard(path)
            self._note_names(path, None)

    def settle(self, path: str) -> None:
        """Take what is there now as reviewed."""
        self.was.pop(path, None)
        self.touched.pop(path, None)
        if not self.was:
            self._departed.clear()
            self._disposable_roots.clear()

    def presume(self, path: str, entry: Entry | None) -> None:
        """Go on as if this were there, until the next refresh looks."""
        self.put(path, entry)
        self.unread.discard(path)
        self._watcher.hints.touched.setdefault(path, 0)
        if entry and entry.is_folder:
            self._watcher.hints.new_folders.add(path)

    def adopt(self, path: str, reviewed: Entry | None) -> None:
        """Take another run's review of a path, and look at it again."""
        self.presume(path, reviewed)
        self.settle(path)

    def refresh(self, descend: Callable[[str], bool] | None = None) -> None:
        """Follow the hints; with `descend`, also walk every folder that it accepts."""
        hints = self._watcher.take()
        self._written, self._visited = hints.written, set()
        if hints.overflowed:
            descend = _always
        if descend:
            for root in self.roots:
                self._look(root, descend)
        blind = self._watcher.blind.copy()
        for path in sorted(hints.touched.keys() | blind):
            if path in hints.new_folders:
                self._look(path, _always)
            elif path in blind and (entry := self.now.get(path)) and entry.is_folder:
                self._look(path, path.__eq__)
            elif path not in self._visited:
                self._look(path, _never)
        if inodes := self._suspect_inodes:
            for path in self.now.having("inode", inodes):
                if path not in self._visited:
                    self._look(path, _never)
            inodes.clear()
        self.touched |= {path: when for path, when in hints.touched.items() if path in self.was}
        self._written, self._visited = set(), set()

    def look(self, path: str) -> None:
        self._look(path, _never)
        self._visited.clear()

    def linked_outside(self, own_links: Callable[[int], int]) -> list[str]:
        """Files with a name that is neither in the tree nor the store's own."""
        if not self._shared_changed:
            return []
        inside = Counter(shared[:2] for shared in self._shared.values())
        found = [
            path
            for path, (device, inode, names) in self._shared.items()
            if names > inside[device, inode] + own_links(inode)
        ]
        self._shared_changed = bool(found)
        return found

    def _look(self, path: str, descend: Callable[[str], bool]) -> None:
        folder = self.now.get(parent(path))
        if path in self._skipped or not (path in self.roots or (folder and folder.is_folder)):
            return
        try:
            status = os.lstat(path)
        except PermissionError:
            self._walk(parent(path), _never)
        except OSError as error:
            if error.errno not in _OUT_OF_REACH:
                raise
            self.drop(path)
        else:
            if self._note(path, status, descend):
                self._walk(path, descend)

    def _walk(self, top: str, descend: Callable[[str], bool]) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            try:
                listing = self._list(folder)
            except OSError as error:
                if folder in self.roots or error.errno not in _OUT_OF_REACH:
                    raise
                continue
            if shelved := self.now.shelved.get(folder):
                listing = self._less_shelved(folder, listing, shelved)
            found = {f"{folder}/{name}": status for name, status in listing.items()}
            for path in self.now.loaded_children(folder) - found.keys():
                self.drop(path)
            pending += [path for path, status in found.items() if self._note(path, status, descend)]

    def _list(self, folder: str) -> dict[str, os.stat_result]:
        """By name, in order."""
        if self.regain and not os.access(folder, os.R_OK | os.X_OK):
            disk.add_mode(folder, 0o500)
        listing = {}
        fd = disk.open_exact(folder, os.O_DIRECTORY)
        try:
            # Watch first: a file made in between is then in the listing or in an event.
            self._watcher.watch_folder(folder, disk.fd_path(fd))
            for name in sorted(os.listdir(fd)):
                try:  # noqa: SIM105 - suppress() would double the time of a walk
                    listing[name] = os.lstat(name, dir_fd=fd)
                except FileNotFoundError:
                    pass
        finally:
            os.close(fd)
        for path in self._skipped:
            if parent(path) == folder:
                listing.pop(name_of(path), None)
        return listing

    def _less_shelved(
        self, folder: str, listing: dict[str, os.stat_result], shelved: Listing
    ) -> dict[str, os.stat_result]:
        """Only the subfolders, if every file is as shelved and has one name. Else it is loaded."""
        folders = {name: found for name, found in listing.items() if stat.S_ISDIR(found.st_mode)}
        files = {name: found for name, found in listing.items() if name not in folders}
        unchanged = shelved == Listing.of(files, map(hash, map(_stamped, files.values())))
        if unchanged and all(found.st_nlink == 1 for found in files.values()):
            return folders
        self.now.load(folder)
        return listing

    def _note(self, path: str, status: os.stat_result, descend: Callable[[str], bool]) -> bool:
        """Record what is at a path. Returns whether it is a folder to walk."""
        self._visited.add(path)
        old, mode = self.now.get(path), status.st_mode
        if stat.S_ISDIR(mode):
            if old is None or not old.is_folder:
                self.drop(path)
                self.put(path, Entry(mode, 0, 0, 0, 0))
                return True
            if old.mode != mode:
                self.put(path, old._replace(mode=mode))
                return True
            return descend(path)
        if status.st_nlink > 1 or path in self._shared:
            self._note_names(path, status)
        if old and old.stamp == stamp_of(status) and not (old.content and path in self._written):
            return False
        if old and old.is_folder:
            self.drop(path)
        if name_of(path) == disk.SCRATCH:
            with suppress(OSError):
                disk.remove(path)
            return False
        if path in self._shared:
            self._suspect_inodes.add(status.st_ino & _INODE_BITS)
        self.put(path, entry_of(status))
        self.unread.add(path)
        return False

    def _note_names(self, path: str, status: os.stat_result | None) -> None:
        old = self._shared.pop(path, None)
        if status and status.st_nlink > 1 and stat.S_ISREG(status.st_mode):
            self._shared[path] = (status.st_dev, status.st_ino, status.st_nlink)
        if old != self._shared.get(path):
            self._shared_changed = True
            if old:
                self._suspect_inodes.add(old[1] & _INODE_BITS)

    def drop(self, top: str) -> None:
        self._watcher.blind.discard(top)
        for path in reversed(list(self.under(top))):
            self.put(path, None)


def _always(folder: str) -> bool:
    return True


def _never(folder: str) -> bool:
    return False
