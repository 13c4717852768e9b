"""The guard's picture of one workspace: it follows the disk, and copies what changed."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from heapq import nlargest

from taut.paths import ancestors, name_of, parent, within
from taut.policy.locations import key_dir, tau_home
from taut.workspace import disk, disposable, names
from taut.workspace.contents import MB
from taut.workspace.entry import DISPOSABLE, Entry, State, leaf, same_content
from taut.workspace.git import Git
from taut.workspace.reach import GIT_PARTS, Reach, is_landmark, landmarks_in
from taut.workspace.repository import Repository, repository_of
from taut.workspace.site import Site
from taut.workspace.store import Store
from taut.workspace.tree import Tree, entry_of
from taut.workspace.watch import Watcher

# Files that are watched one by one, beside the guarded ones. The newest come first.
WATCHED_FILES = 8192
# A change to a disposable folder is copied only while it is this small.
SMALL_BUILD_FILES, SMALL_BUILD_BYTES = 500, 16 * MB
LOG_LIMIT = MB
# A write within one clock tick of the last leaves the timestamps as they were.
_TICK_NS = 20_000_000
# A file that goes before it is copied must not count as there, so the disk is looked at again.
_LOOKS = 3


class Ledger:
    def __init__(
        self, roots: Sequence[str], store: Store, watcher: Watcher, git: Git, *, alone: bool
    ) -> None:
        private = [os.path.realpath(folder) for folder in (tau_home(), key_dir())]
        self.tree = tree = Tree(roots, private, watcher, store.shelf.load(roots, alone=alone))
        self.site = Site(tree, store, store.contents, git)
        self._watcher = watcher
        self._landmarks = set(landmarks_in(tree.now))
        self._walked = self._missed_a_copy = False
        # What is guarded in the reviewed state, and on disk.
        self.reviewed = self.reach = self._survey_reviewed()
        self._repositories: dict[tuple[str, bool], Repository | None] = {}

    def catch_up(self) -> None:
        """Take in what other runs have reviewed."""
        if news := self.site.store.shelf.news():
            for path in sorted(news):
                if within(path, *self.tree.roots):
                    self.tree.adopt(path, news[path])
            self._landmarks.update(filter(is_landmark, news))
            self.reviewed = self.reach = self._survey_reviewed()

    def refresh(self, descend: Callable[[str], bool] | None = None) -> None:
        """Bring the tree up to date with the disk, and copy what differs."""
        tree, first = self.tree, not self._walked
        self.catch_up()
        descend = (lambda folder: True) if first else descend
        for _ in range(_LOOKS):
            tree.refresh(descend)
            descend, self._missed_a_copy = None, False
            if tree.was:
                self._landmarks.update(filter(is_landmark, tree.was))
                self._take_copies()
            if not self._missed_a_copy:
                break
        if first:
            self._walked = True
            for path in self.reach.files:
                self._watcher.watch_file(path)
            stored = self.site.store.shelf.newest_copied(tree.roots, WATCHED_FILES // 2)
            self._watch_files(
                (path for path, entry in tree.now.loaded.items() if entry.content),
                ((path, when) for path, when in stored if parent(path) in tree.now.shelved),
            )

    def refresh_unwatched(self) -> None:
        """Look at every folder that may hold work, whatever the events said."""
        now, with_work = self.tree.now, self.site.store.notes("work_in")
        self.refresh(lambda folder: now[folder].content != DISPOSABLE or folder in with_work)

    def note_work_in(self, disposable_root: str, path: str) -> None:
        """The user's work has moved to where files are not watched one by one."""
        for folder in ancestors(path):
            if within(folder, disposable_root) and self.tree.now[folder].content == DISPOSABLE:
                self.site.store.set_note("work_in", folder, True)
        self._watch_files([path])

    def _survey_reviewed(self) -> Reach:
        reach = Reach(self.tree, self.tree.before, self._landmarks, self.site.contents)
        self.site.git.ignore_file = reach.ignore_file
        return reach

    def resurvey(self) -> None:
        """Which folders are disposable has changed, in the reviewed state too."""
        self.reviewed = self._survey_reviewed()
        self.survey()

    def notable(self, paths: Iterable[str]) -> list[str]:
        """All but the bulk of an install or a build, which no gate needs to see one by one."""
        tree, bulk, found = self.tree, dict[str, bool](), []
        reaches = {self.reviewed, self.reach}
        steps = {step for reach in reaches for step in reach.steps}
        for path in paths:
            folder, _, name = path.rpartition("/")
            if folder not in bulk:
                inert = all(reach.is_inert(folder) for reach in reaches)
                bulk[folder] = inert and tree.disposable_root(path) is not None
            before, now = tree.was.get(path), tree.now.get(path)
            copied = (before and (before.content or before.lineage)) or (now and now.content)
            if (
                not bulk[folder]
                or copied
                or name in GIT_PARTS
                or path in steps
                or (now and now.is_folder)
                or (before and before.is_folder)
            ):
                found.append(path)
        return found

    def survey(self) -> None:
        """Work out what is guarded on disk. Each copy that is taken may lead further."""
        tree = self.tree
        self._repositories.clear()
        if not any(map(self.reviewed.is_moved_by, tree.changes(self.notable(tree.was)))):
            self.reach = self.reviewed
            return
        while True:
            self.reach = Reach(tree, tree.now.get, self._landmarks, self.site.contents)
            wanted = self.reach.files | {
                step for step in self.reach.steps if (e := tree.now.get(step)) and e.is_link
            }
            missing = [path for path in wanted if not tree.now[path].content]
            if not sum(bool(self.copy(path, needed=True)) for path in missing):
                break
        self.site.git.ignore_file = self.reach.ignore_file
        for path in self.reach.files:
            self._watcher.watch_file(path)

    def _take_copies(self) -> None:
        tree = self.tree
        self._recognise_moved()
        disposable.mark_caches(tree)
        self.survey()
        disposable.mark_builds(self)
        by_root: defaultdict[str | None, list[str]] = defaultdict(list)
        for path in tree.unread:
            by_root[tree.disposable_root(path)].append(path)
        work = by_root.pop(None, [])
        if self._walked:
            self._watch_files(work)
        if sum(tree.now[path].size for path in work) > self.site.contents.limit // 2:
            # If room runs out, recent work has it.
            work.sort(key=lambda path: -tree.now[path].modified)
        for path in work:
            if not (names.is_log(path) and tree.now[path].size > LOG_LIMIT):
                self.copy(path)
        for root, paths in by_root.items():
            small = len(paths) <= SMALL_BUILD_FILES and name_of(root or "") not in names.CACHES
            small = small and sum(tree.now[path].size for path in paths) <= SMALL_BUILD_BYTES
            for path in paths:
                if small or ((before := tree.before(path)) and before.lineage):
                    self.copy(path)
        tree.unread.clear()

    def _recognise_moved(self) -> None:
        """Files keep their stamps when their folder is renamed, and need no second reading."""
        tree = self.tree
        departed = {
            entry.stamp: entry.content
            for path, entry in tree.was.items()
            if entry and entry.stamp and entry.content and path not in tree.now
            if path not in tree.touched
        }
        for path in [*tree.unread] if departed else ():
            content = departed.get(tree.now[path].stamp)
            if content and not tree.before(path) and path not in tree.touched:
                tree.unread.discard(path)
                tree.put(path, tree.now[path]._replace(content=content))
                self._watch_files([path])

    def repository(self, path: str, *, before: bool = False) -> Repository | None:
        """The repository whose work tree holds the path, now or at the last review."""
        if (key := (parent(path), before)) not in self._repositories:
            state, reach = (self.tree.before, self.reviewed) if before else self._on_disk
            found = repository_of(path, state, reach)
            self._repositories[key] = found and self.repository_at(*found, before=before)
        return self._repositories[key]

    def repository_at(self, git_dir: str, work_tree: str = "", *, before: bool) -> Repository:
        state, reach = (self.tree.before, self.reviewed) if before else self._on_disk
        key = (f"{git_dir}\0{work_tree}", before)
        found = self._repositories.get(key) or Repository(
            self.site, state, reach, git_dir, work_tree
        )
        self._repositories[key] = found
        return found

    @property
    def _on_disk(self) -> tuple[State, Reach]:
        return self.tree.now.get, self.reach

    def copy(self, path: str, *, needed: bool = False) -> str | None:
        """Make sure that the store has a file's content, if it can."""
        tree = self.tree
        entry = leaf(tree.now.get(path))
        if entry is None or (entry.content and path not in tree.unread):
            return entry and entry.content
        tree.unread.discard(path)
        if not (entry.is_file or entry.is_link):
            return None
        read = self.read(path, needed=needed)
        self._missed_a_copy |= read is None
        before = tree.before(path)
        if read and before and (same_content(read, before) or read.stamp == before.stamp != 0):
            read = read._replace(lineage=before.lineage, vouched=before.vouched)
        if read:
            tree.put(path, read)
        return read and read.content

    def read(self, path: str, *, needed: bool = True) -> Entry | None:
        """Copy what is at a path this instant. None if it is no file or link, or is closed."""
        contents, started = self.site.contents, time.time_ns()
        try:
            fd = disk.open_exact(path, os.O_PATH)
        except OSError:
            return None
        with disk.closing_fd(fd):
            status = os.fstat(fd)
            entry = entry_of(status)
            if entry.is_link:
                target = os.readlink(b"", dir_fd=fd)
                return entry._replace(content=contents.keep_bytes(target))
            if not entry.is_file:
                return None
            if self.tree.regain and not status.st_mode & 0o400:
                with suppress(OSError):
                    disk.add_mode(path, 0o400)
            try:
                opened = os.open(disk.fd_path(fd), os.O_RDONLY | os.O_NONBLOCK)
            except OSError:
                return None
            with disk.closing_fd(opened):
                whole = "/objects/pack/" in path
                content = contents.keep(opened, status, needed=needed, whole=whole)
        racy = content and status.st_ctime_ns > started - _TICK_NS
        return entry._replace(content=content, stamp=0 if racy else entry.stamp)

    def _watch_files(self, paths: Iterable[str], more: Iterable[tuple[str, float]] = ()) -> None:
        """The newest of these, in half of the room that is left. `more` gives its own times."""
        entries = ((path, self.tree.now[path]) for path in paths if "/.git/" not in path)
        times = {path: entry.modified for path, entry in entries if entry.is_file}
        times.update(more)
        room = (WATCHED_FILES - self._watcher.files_watched) // 2
        for path in nlargest(room, times, key=times.__getitem__):
            self._watcher.watch_file(path, needed=False)

    def rewritten(self, paths: Sequence[str]) -> None:
        """taut itself has just put these paths on disk."""
        self._watch_files(path for path in paths if path in self.tree.now)
        self._landmarks.update(filter(is_landmark, paths))
        self.survey()

    def shelve(self) -> None:
        """Spare the next run the loading of what is reviewed now."""
        if not self.tree.was:
            self.site.store.shelf.save_listings(self.tree.now.listings())

    def settle(self, paths: Iterable[str], *, announce: bool) -> None:
        """Take these paths, as they are on disk, as the reviewed state."""
        tree = self.tree
        paths = [path for path in paths if path in tree.was]
        moved = self.reach is not self.reviewed
        saved = {path: tree.now.get(path) for path in paths if tree.was[path] != tree.now.get(path)}
        self.site.store.shelf.save(saved, announce=announce)
        for path in paths:
            tree.settle(path)
        if moved:
            self.reviewed = self._survey_reviewed() if tree.was else self.reach
            self.reviewed.state = tree.before
        if not tree.was:
            self._landmarks.difference_update([path for path in paths if path not in tree.now])
        self._repositories.clear()
