"""The workspace guard of one run: when to look, and whose each change is.

A change made while no command is alive in any run's jail is the user's. All methods are
thread-safe, and each holds the project's lock while it works. The gates are imported on first
use, since a run that changes nothing never needs them.
"""

from __future__ import annotations

import os
import sqlite3
import stat
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from typing import TYPE_CHECKING

from taut.errors import TautError
from taut.paths import within
from taut.policy.schema import Policy
from taut.policy.workspace import Workspace
from taut.workspace import disk
from taut.workspace.disposable import hidden_from_git
from taut.workspace.entry import Entry, leaf
from taut.workspace.findings import Findings
from taut.workspace.git import Git
from taut.workspace.instructions import approved
from taut.workspace.ledger import Ledger
from taut.workspace.presence import Activity, Presence, author, words_in
from taut.workspace.sentry import Sentry
from taut.workspace.store import Held, HeldState, Store, unusable
from taut.workspace.watch import Watcher

if TYPE_CHECKING:
    from taut.workspace.undo import Plan

# A background process is reviewed once it has been quiet this long, or has waited the longest.
QUIET_SECONDS, LONGEST_SECONDS = 0.25, 2.0
# How often git's settings are read while a command runs, if inotify cannot watch them.
BLIND_SECONDS = 0.02


class Guard:
    """`busy` says whether any process is alive in this run's jail."""

    def __init__(
        self, workspace: Workspace, policy: Policy, busy: Callable[[], bool] = bool
    ) -> None:
        self.root = root = str(workspace.root)
        self.run = f"{os.getpid()}-{os.urandom(6).hex()}"
        # Called with paths that were created or written, and when there are findings to take.
        self.on_paths: Callable[[list[str]], None] = lambda paths: None
        self.on_findings: Callable[[], None] = lambda: None
        # Called once, when `paths` is complete.
        self.on_checkpoint: Callable[[], None] = lambda: None
        common = str(workspace.common_dir or root)
        self._roots = [root] if within(common, root) else [root, common]
        self._granted = [str(path) for path in policy.allow_write]
        self._read_only, self._busy = policy.read_only, busy
        self._store = Store(workspace, policy.max_undo_mb)
        self.contents = self._store.contents
        self._watcher, self._git = Watcher(), Git(self._roots, policy)
        self._lock = threading.RLock()
        self._ledger: Ledger | None = None
        self._sentry: Sentry | None = None
        self._findings = Findings()
        self._others: dict[str, Activity | None] = {}
        self._calls = self._turns = 0
        self._jail_wrote = False
        self._waiting_since: float | None = None
        self._last_event = 0.0
        with self._store.locked():
            self._presence = Presence(self._store.folder / "runs", self.run)
            # With no other run, live or killed, what is guarded on disk is the user's.
            self.found_at_rest = not (self._presence.others() or self._store.notes("deferred"))

    def start(self, *, watching: bool = True) -> None:
        """Take the checkpoint, and finish the review of any run that was killed."""
        if watching:
            self._presence.start_witness(self._watcher.fd)
        self.look()
        self.on_checkpoint()
        if watching:
            self._sentry = Sentry(self._watcher.fd, self._patrol)

    def look(self) -> None:
        """Review what has changed, unless a call is under way."""
        self._guarded(self._look)

    def new_turn(self) -> None:
        self.look()
        self._turns += 1

    def begin(self, command: str, *, writes: bool = True) -> list[str]:
        """A call is about to run. Returns the hard links that had to be replaced by copies."""
        with self._lock:
            detached = []
            if writes or self._presence.activity or not (self._ledger and self._watcher.is_quiet()):
                detached = self._guarded(partial(self._begin, command=command, writes=writes))
            self._calls += 1
        if self._sentry and self._watcher.blind:
            self._sentry.wake()
        return detached

    def _begin(self, ledger: Ledger, command: str, writes: bool) -> list[str]:
        self._look(ledger)
        if self._read_only or not writes:
            return []
        detached = self._detach(ledger)
        earlier = self._presence.activity
        words = [*words_in(command), *(earlier.words if earlier else ())][:128]
        since = earlier.since if earlier and self._calls else time.time()
        self._presence.announce(Activity(self.run, self._turn, since, True, self._roots, words))
        return detached

    def end(self) -> None:
        """The call has ended."""
        with self._lock:
            self._calls = max(0, self._calls - 1)
            if self._presence.activity:
                self.look()

    def take_findings(self) -> Findings:
        """What was held or failed since the last time. The rest is kept for `close`."""
        with self._lock:
            found = self._findings
            self._findings = copy(found)
            self._findings.held, self._findings.failed = [], {}
            return found

    def close(self) -> Findings:
        """The jail is dead. In the result, `code` is narrowed to what git ignores."""
        if self._sentry:
            self._sentry.stop()
        try:
            self._calls, self._busy = 0, bool
            self._guarded(self._finish)
        finally:
            self._git.close()
            self._watcher.close()
            with self._store.locked():
                self._presence.leave()
            self._store.close()
        return self._findings

    def _finish(self, ledger: Ledger) -> None:
        self._review(ledger, final=True)
        if self._jail_wrote and not any(self._others.values()):
            # A write through a short-lived hard link raises no event on an unwatched file.
            unseen = Activity(self.run, self._turn, 0, False, self._roots, ())
            self._review(ledger, final=True, unseen=unseen)
        self._presence.announce(None)
        self._findings.code = hidden_from_git(ledger, self._findings.code)
        self._findings.store_full = self.contents.ran_out
        self._findings.waiting = self._store.held("waiting")
        ledger.shelve()
        if not any(self._others.values()):
            self._store.tidy()

    def paths(self) -> Iterator[str]:
        """Of all that is no folder."""
        return self._ledger.tree.now.leaves() if self._ledger else iter(())

    def is_packaged(self, path: str) -> bool:
        """Whether a package manager or git made this file, and not the user."""
        return "/.git/" in path or self.disposable_root(path) is not None

    def disposable_root(self, path: str) -> str | None:
        return self._ledger.tree.disposable_root(path) if self._ledger else None

    def users_pipes(self, paths: Iterable[str] | None = None) -> dict[str, int]:
        """The inodes of the sockets and FIFOs which no jail made: all, or among these paths."""
        now = self._ledger.tree.now.loaded if self._ledger else {}
        entries = now.items() if paths is None else ((path, now.get(path)) for path in paths)
        kinds = (stat.S_IFSOCK, stat.S_IFIFO)
        return {p: e.inode for p, e in entries if e and stat.S_IFMT(e.mode) in kinds and e.vouched}

    @property
    def _turn(self) -> str:
        return f"{self.run}/{self._turns}"

    def _guarded[T](self, work: Callable[[Ledger], T]) -> T:
        """On a failure the transaction is lost, so the picture is loaded again, and tried again
        with the reserve of disk space."""
        with self._lock:
            try:
                with self._session() as ledger:
                    return work(ledger)
            except (OSError, sqlite3.Error):
                self._store.release_reserve()
            try:
                with self._session() as ledger:
                    return work(ledger)
            except (OSError, sqlite3.Error) as error:
                raise unusable(self._store.folder, error) from error

    @contextmanager
    def _session(self) -> Iterator[Ledger]:
        try:
            with self._store.locked():
                self._others = self._presence.others()
                self._ledger = self._ledger or Ledger(
                    self._roots, self._store, self._watcher, self._git, alone=not self._others
                )
                yield self._ledger
        except BaseException:
            self._ledger = None
            raise

    def _look(self, ledger: Ledger) -> None:
        if self._calls:
            return
        # Asked first: what a process wrote just before it ended is then among the changes.
        busy = self._busy()
        self._review(ledger, busy=busy)
        self._waiting_since = None
        if activity := self._presence.activity:
            self._presence.announce(activity._replace(foreground=False) if busy else None)
            if busy and activity.foreground and self._sentry:
                self._sentry.wake()

    def _review(
        self,
        ledger: Ledger,
        *,
        busy: bool = False,
        final: bool = False,
        unseen: Activity | None = None,
    ) -> None:
        mine = self._presence.activity
        suspects = [suspect for suspect in (mine, *self._others.values()) if suspect]
        killed = [suspect for suspect in suspects if suspect.died]
        ledger.tree.regain = bool(suspects)
        if unseen:
            ledger.refresh_unwatched()
        else:
            ledger.refresh()
        if not (ledger.tree.was or killed or self._store.notes("deferred")):
            return
        self._jail_wrote |= bool(mine)
        groups = self._by_author(ledger, suspects, unseen)
        if paths := groups.pop(None, None):
            from taut.workspace.users import accept_users

            accept_users(ledger, paths)
            self._settle(ledger, paths)
        living = {run for run, activity in self._others.items() if not (activity and activity.died)}
        patient = living if final else living | {self.run}
        idle = Activity(self.run, self._turn, 0, True, self._roots, ())
        by_run = {suspect.run: suspect for suspect in (*suspects, unseen) if suspect}
        # Another run reviews its own command, when that has ended.
        due = [run for run in groups if run and not (run in living and by_run[run].foreground)]
        reviews = [(by_run[run], groups[run]) for run in due]
        for activity, paths in reviews or (
            [(idle, set())] if self._store.notes("deferred") else []
        ):
            from taut.workspace.review import Review

            review = Review(ledger, activity, paths, self._granted, self._findings)
            review.run(patient, contested=busy or any(self._others[run] for run in living))
            self._settle(ledger, paths)
        if self._store.contents.crowded and not any(self._others.values()):
            self._store.tidy()
        self._store.commit()
        for suspect in killed:
            self._presence.absolve(suspect, self._roots)

    def _by_author(
        self, ledger: Ledger, suspects: list[Activity], unseen: Activity | None
    ) -> dict[str | None, set[str]]:
        tree = ledger.tree
        if not unseen and suspects in ([], [self._presence.activity]):
            return {suspects[0].run if suspects else None: set(tree.was)}
        groups, now = defaultdict(set), time.time()
        for path in tree.was:
            evented = path in tree.touched
            noticed = tree.touched[path] = tree.touched.get(path) or now
            found = unseen if unseen and not evented else author(path, noticed, suspects)
            groups[found and found.run].add(path)
        return groups

    def _settle(self, ledger: Ledger, paths: Iterable[str]) -> None:
        first = ledger.tree.was.get(self.root, True) is None
        ledger.settle(paths, announce=bool(self._others))
        if not first:
            self.on_paths([path for path in paths if leaf(ledger.tree.now.get(path))])

    def _detach(self, ledger: Ledger) -> list[str]:
        paths = ledger.tree.linked_outside(self._store.contents.links_to)
        for path in paths:
            try:
                self.contents.before_put(path)
                with suppress(FileNotFoundError):
                    disk.detach(path)
            except OSError as error:
                raise TautError(
                    f"{path} is a hard link to a file outside the workspace, which a command could"
                    f" change through it, and taut could not copy it: {error.strerror}."
                    " Replace it with a copy."
                ) from error
        if paths:
            self._look(ledger)
        return paths

    def _patrol(self) -> float | None:
        if self._calls and not self._busy():
            # No command is alive: a file tool is at work, and its review is moments away.
            return BLIND_SECONDS
        with self._lock:
            hints = self._watcher.drain()
            activity, ledger = self._presence.activity, self._ledger
            if not (activity and ledger):
                return None
            from taut.workspace import urgent

            seen = list(urgent.explore(self._watcher, hints.new_folders))
            count, now = len(self._findings.held), time.monotonic()
            # The next review reports a failure, and fails closed.
            with suppress(TautError, sqlite3.Error):
                if paths := urgent.candidates(ledger, self._watcher, hints, seen):
                    self._guarded(partial(self._put_back_now, paths=paths))
                if not self._calls:
                    self._last_event = now if hints.touched else self._last_event
                    if hints.removals or any(map(ledger.reviewed.spot, (*hints.written, *seen))):
                        self._waiting_since = self._waiting_since or now
                    if self._is_due(now):
                        self.look()
            found = len(self._findings.held) > count and not self._calls
        self.on_paths([*hints.written, *seen])
        if found:
            self.on_findings()
        if self._watcher.blind:
            return BLIND_SECONDS
        return None if self._calls else QUIET_SECONDS / 2

    def _is_due(self, now: float) -> bool:
        if self._watcher.blind or self._watcher.hints.overflowed:
            self._waiting_since, self._last_event = self._waiting_since or now, now
        since = self._waiting_since
        quiet = now - self._last_event >= QUIET_SECONDS
        return not self._busy() or bool(since and (quiet or now - since >= LONGEST_SECONDS))

    def _put_back_now(self, ledger: Ledger, paths: set[str]) -> None:
        from taut.workspace.urgent import put_back

        self._findings.held += put_back(ledger, paths, self._granted, unsure=not self._calls)

    def approved(self, path: str, content: bytes | None) -> bytes | None:
        """What tau may load for this path, given what it read there."""
        granted = within(path, *self._granted)
        return self._current(lambda ledger: content if granted else approved(ledger, path, content))

    def held(self, state: HeldState = "waiting") -> list[Held]:
        return self._guarded(lambda _: self._store.held(state))

    def read(self, entry: Entry | None, limit: int) -> bytes | None:
        with self._lock:
            return self._store.contents.of(entry, limit)

    def drop(self, held: Held) -> None:
        self._guarded(lambda _: self._store.set_state(held, "dropped"))

    def accept(self, held: Held, *, force: bool = False) -> dict[str, str]:
        """Make a held change, all or nothing. Returns the paths that stopped it, with the cause."""
        from taut.workspace import undo

        def work(ledger: Ledger) -> dict[str, str]:
            run = self.run if self._sentry else self._store.last_run() or self.run
            plan = undo.plan_accept(ledger, held, run, force=force)
            if not (failed := plan.left or self._carry_out(ledger, plan, as_users=True)):
                self._store.set_state(held, "applied")
            return failed

        return self._current(work)

    def plan_undo(self, *, whole_run: bool, unsure_too: bool = False) -> Plan:
        from taut.workspace import undo

        def work(ledger: Ledger) -> Plan:
            # With other runs about, a live run takes back only what is its own.
            own = self._store.last_run(self.run) or (self._sentry and self._others)
            run = self.run if own else self._store.last_run() or self.run
            steps = self._store.last_steps(run, whole=whole_run)
            return undo.plan_undo(ledger, steps, unsure_too=unsure_too)

        return self._current(work)

    def carry_out(self, plan: Plan) -> dict[str, str]:
        """Returns the paths that were left, each with the cause."""
        return self._current(partial(self._carry_out, plan=plan, as_users=False))

    def _carry_out(self, ledger: Ledger, plan: Plan, *, as_users: bool) -> dict[str, str]:
        from taut.workspace import undo

        # What the user allows in a dialog is part of the agent's turn.
        turn = self._turn if as_users and self._sentry else f"{plan.run}/{os.urandom(4).hex()}"
        written, failed = undo.carry_out(ledger, plan, turn, as_users=as_users)
        self._settle(ledger, written)
        return failed

    def _current[T](self, work: Callable[[Ledger], T]) -> T:
        def on_current(ledger: Ledger) -> T:
            ledger.refresh() if self._calls else self._look(ledger)
            return work(ledger)

        return self._guarded(on_current)
