"""Keeps the secret files of one workspace covered in its jail, while both sides change them."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from taut.files import write_private
from taut.jail.jail import Jail
from taut.jail.view import View
from taut.paths import relative, within
from taut.policy.locations import make_private, project_dir
from taut.policy.schema import Policy
from taut.policy.workspace import Workspace
from taut.vault import discovery, known
from taut.vault.formats import Kind
from taut.vault.helpers import edit_in_place
from taut.vault.linked import LinkedStandIn
from taut.vault.placeholders import Rendering, UnsafeEdit
from taut.vault.repository import Repository
from taut.vault.standin import StandIn
from taut.vault.triage import AgentsWork, Verdict, by_repository, is_plainly_secret, triage
from taut.workspace.names import FIRST_NAMES, GIT_SETTINGS

# Each takes two descriptors. Further files are covered too, but by a node that cannot be opened.
MAX_STAND_INS = 256


class ProjectSecrets:
    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        self.root = str(workspace.root)
        git_dirs = [str(folder) for folder in (workspace.git_dir, workspace.common_dir) if folder]
        self._roots = [self.root, *git_dirs]
        self._git_settings = {f"{d}/{name}": Kind.GIT for d in git_dirs for name in GIT_SETTINGS}
        self.agent = AgentsWork()
        self.covered: list[StandIn] = []
        self._names: dict[str, str] = {}  # by value
        self._listener: Callable[[str, str], None] = lambda name, value: None
        self._copies: set[str] = set()
        self._revealed = self._inside(policy.allow_read)
        self._unreviewed = self._inside(policy.allow_write)
        self._jail: Jail | None = None
        self._lock = threading.RLock()
        self._pending = self._git_settings.copy()
        self._known: dict[str, Kind] = {}
        self._blanked: dict[str, int] = {}  # inodes
        self._link_counts: dict[int, int] = {}
        self._refused: list[tuple[str, str]] = []
        self._helpers_are_stale = False
        self._index_stamps: dict[Repository, tuple[int, int] | None] = {}

    def listen(self, listener: Callable[[str, str], None]) -> None:
        """Be told the name and value of each secret, found already or later."""
        with self._lock:
            self._listener = listener
            for value, name in self._names.items():
                listener(name, value)

    def shape(self, view: View) -> None:
        """Cover what is quick to find as the jail starts. A live mount costs far more."""
        with self._lock:
            self._forget_jail()
            self._known |= known.recall(self.root)
            # After a project's first run, `notice` reports the rest before the first call.
            search = discovery.list_folder if known.was_searched(self.root) else discovery.walk
            paths = (entry.path for entry in search(self.root))
            found = discovery.candidates(self.root, paths, {}) | self._known
            self._pending |= found
            for path, kind in found.items():
                # bubblewrap cannot mount the link that git's settings need.
                if kind is Kind.GIT:
                    continue
                if len(self.covered) < MAX_STAND_INS and (file := self._examine(path, kind)):
                    if is_plainly_secret(file, self.root, self._known):
                        file.writable = self._may_write(file, view)
                        self._adopt(file)
                        view.put(path, file.shown, writable=True)
                    else:
                        file.close()

    def started(self, jail: Jail) -> None:
        with self._lock:
            self._jail = jail
            for file in self.covered:
                file.attach(jail.open(file.path, os.O_RDWR))

    def notice(self, paths: Iterable[str]) -> None:
        """These files are new or changed. One that was covered before is covered again at once."""
        found = discovery.candidates(self.root, paths, self._git_settings | self._known)
        with self._lock:
            again = {path: self._known[path] for path in found if path in self._known}
            self._pending |= found | again
            if again and self._jail and self._jail.alive and self._jail.busy():
                self._follow()
                self._judge(again)

    def update(self) -> None:
        """Bring the jail up to date with the real files. Cheap when nothing has changed."""
        with self._lock:
            self._follow()
            self._judge(self._pending)
            self._find_hard_links()
            self._judge(self._pending)
            if self._jail:
                self._update_helpers(self._jail)

    def carry_edits(self) -> list[tuple[str, str]]:
        """Write the agent's edits to the real files. Returns each refused path, and why."""
        with self._lock:
            for file in self.covered:
                self._carry(file)
            self._follow()
            refused, self._refused = self._refused, []
            return refused

    def stopped(self) -> None:
        with self._lock:
            for path, kind in self._pending.items():
                if kind is Kind.DOTENV and (file := self._examine(path, kind)):
                    file.close()
            self._forget_jail()

    def has_covered(self, path: str) -> bool:
        return path in self._known

    def copies(self) -> list[str]:
        """Files that were given placeholders in this run, and that a program may load."""
        return [path for path in sorted(self._copies) if os.path.exists(path)]

    def relative(self, path: str) -> str:
        return relative(path, self.root)

    def _inside(self, grants: Iterable[Path]) -> list[str]:
        """A grant of a folder above the workspace is not meant for the secrets in it."""
        return [path for path in map(os.path.realpath, grants) if within(path, *self._roots)]

    def _forget_jail(self) -> None:
        for file in self.covered:
            file.close()
        self._pending |= self._known
        self._jail = None
        self.covered = []
        self._blanked.clear()
        self._link_counts.clear()
        self._index_stamps.clear()
        self._helpers_are_stale = True

    def _examine(self, path: str, kind: Kind) -> StandIn | None:
        """The file, if it has secrets that nothing covers or reveals yet."""
        if any(file.path == path for file in self.covered):
            return None
        if within(path, *self._revealed):
            # It is git that needs the token, so the model still gets it masked.
            if kind is Kind.GIT:
                self._learn(Rendering(discovery.read_regular(path), kind))
            return None
        try:
            descriptor = discovery.open_regular(path)
        except PermissionError:
            # Its owner, and so the agent, could make it readable.
            self._blank(path, kind)
            return None
        if descriptor is None:
            return None
        if os.fstat(descriptor).st_size > discovery.MAX_FILE_BYTES:
            os.close(descriptor)
            if kind in (Kind.DOTENV, Kind.GIT):
                self._blank(path, kind)
            return None
        examples = discovery.example_values(path) if kind is Kind.DOTENV else set()
        make = LinkedStandIn if kind is Kind.GIT else StandIn
        file = make(path, kind, descriptor, lambda v: v in examples or self.agent.typed(v))
        if file.rendering.is_copy and file.status().st_mtime_ns > self.agent.since:
            self._copies.add(path)
        if file.rendering.names:
            return file
        file.close()
        return None

    def _judge(self, candidates: dict[str, Kind]) -> None:
        items = list(candidates.items())
        # In batches, so that a tree full of test keys cannot use up the descriptors.
        for start in range(0, len(items), MAX_STAND_INS):
            examined = (self._examine(*item) for item in items[start : start + MAX_STAND_INS])
            files = [file for file in examined if file]
            for file, verdict in triage(
                files, self.root, self._jail, self._known, self.agent
            ).items():
                if verdict is not Verdict.LEAVE:
                    self._learn(file.rendering)
                if verdict is Verdict.COVER and self._jail:
                    self._cover(file, self._jail)
                else:
                    file.close()
        for path, _ in items:
            self._pending.pop(path, None)

    def _cover(self, file: StandIn, jail: Jail) -> None:
        if len(self.covered) >= MAX_STAND_INS:
            file.close()
            self._blank(file.path, file.kind)
            return
        file.writable = self._may_write(file, jail.view)
        try:
            file.cover(jail)
        except OSError:
            # It has moved or gone meanwhile. If it is still somewhere, that is a new event.
            file.close()
        else:
            self._adopt(file)

    def _blank(self, path: str, kind: Kind) -> None:
        try:
            status = os.lstat(path)
        except OSError:
            return
        usable = status.st_uid == os.getuid() or os.access(path, os.R_OK)
        if self._jail and usable and self._blanked.get(path) != status.st_ino:
            self._known[path] = kind
            self._jail.cover(path, None)
            self._blanked[path] = status.st_ino

    def _may_write(self, file: StandIn, view: View) -> bool:
        # The guard would put an edit of these back with a new file, which no mount covers.
        guarded = not FIRST_NAMES.isdisjoint(self.relative(file.path).split("/"))
        return view.writes(file.path) and (self._is_unreviewed(file) or not guarded)

    def _adopt(self, file: StandIn) -> None:
        self.covered.append(file)
        self._known[file.path] = file.kind
        self._learn(file.rendering)
        self._helpers_are_stale = True

    def _learn(self, rendering: Rendering) -> None:
        for name, value in rendering.secrets():
            self._names[value] = name
            self._listener(name, value)

    def _is_unreviewed(self, file: StandIn) -> bool:
        return within(file.path, *self._unreviewed)

    def _follow(self) -> None:
        moved = False
        for file in self.covered.copy():
            path = file.path
            if not file.follow() or not within(file.path, *self._roots):
                self._carry(file)
                self.covered.remove(file)
                file.close()
                self._helpers_are_stale = True
            elif file.is_stale():
                self._carry(file)
                file.refresh()
                self._learn(file.rendering)
                self._helpers_are_stale = True
            if file.path != path or file not in self.covered:
                # The user's editor may have put a new file where this one was.
                self._pending[path] = self._known[file.path] = file.kind
                moved = self._helpers_are_stale = True
        if moved:
            known.remember(self.root, self._known)

    def _find_hard_links(self) -> None:
        linked = {}
        for file in self.covered:
            status = file.status()
            if status.st_nlink > self._link_counts.get(status.st_ino, 1):
                linked[status.st_ino] = file.kind
            self._link_counts[status.st_ino] = status.st_nlink
        names = discovery.other_names(self.root, linked)
        self._known |= names
        self._pending |= names

    def _carry(self, file: StandIn) -> None:
        edited = file.edit()
        if edited is None:
            return
        try:
            file.apply(edited, may_drop=self._is_unreviewed(file))
        except UnsafeEdit as unsafe:
            folder = make_private(project_dir(Path(self.root)) / "refused-edits")
            write_private(folder / f"{time.time_ns()}-{file.name[:50]}", edited)
            file.reset()
            self._refused.append((self.relative(file.path), str(unsafe)))

    def _update_helpers(self, jail: Jail) -> None:
        stale, self._helpers_are_stale = self._helpers_are_stale, False
        if not stale and all(r.index_stamp() == stamp for r, stamp in self._index_stamps.items()):
            return
        if stale:
            known.remember(self.root, self._known)
        if self.covered:
            edit_in_place(jail)
        self._index_stamps.clear()
        for repository, files in by_repository(self.covered, self.root).items():
            if repository is None:
                continue
            if stale:
                repository.write_settings(jail, files)
            if unedited := [
                f.path for f in files if not f.edited and repository.may_track([f.path])
            ]:
                repository.refresh_index(jail, unedited)
                self._index_stamps[repository] = repository.index_stamp()


def survey(workspace: Workspace, policy: Policy, listener: Callable[[str, str], None]) -> None:
    """Report a workspace's secrets once, for masking where no jail is at hand."""
    project = ProjectSecrets(workspace, policy)
    project.listen(listener)
    project.notice(entry.path for entry in discovery.walk(project.root))
    project.update()
