"""Attaches the workspace guard to a run: its notes to the model, and its dialogs."""

from __future__ import annotations

import shlex
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from taut.errors import Refusal
from taut.host.part import Call, Part
from taut.host.question import Question
from taut.paths import name_of, relative
from taut.policy.layers import Layer
from taut.text import printable
from taut.workspace import names

if TYPE_CHECKING:
    from concurrent.futures import Future

    from tau_coding.extensions.api import ExtensionAPI

    from taut.host.enclosure import Enclosure
    from taut.jail.jail import Jail
    from taut.workspace.findings import Findings
    from taut.workspace.guard import Guard
    from taut.workspace.store import Held

REFUSE, ALLOW = "Refuse", "Allow"
NOT_MINE, MINE = "Refuse: it was not me", "It was me: keep my change"
_RECORDED_PATHS = 50


class GuardPart(Part):
    def __init__(self, enclosure: Enclosure) -> None:
        super().__init__(enclosure)
        self._root = str(enclosure.workspace.root)
        self._guard: Guard | None = None
        self._failure: BaseException | None = None
        self._opened, self._started = threading.Event(), threading.Event()
        # Each is called with a path just before the guard makes a file there.
        self.before_put: list[Callable[[str], None]] = []
        self._subscribers: list[Callable[[Iterable[str]], None]] = []
        self._listed = False
        self._subscribing = threading.Lock()
        self._pipes: dict[str, int] = {}
        self._covered: dict[str, int] = {}
        self._unsettled: dict[str, list[Held]] = {}
        self._asking: set[tuple[str, ...]] = set()
        # Notes about background changes, for the next call's result.
        self._untold: deque[str] = deque(maxlen=5)
        self._waiting: set[int] = set()
        self._ran = self.closed = False
        self._checkpoint = threading.Thread(target=self._start, name="taut-checkpoint", daemon=True)
        if Layer.JAIL not in enclosure.run.layers:
            self._checkpoint.start()

    def jail_launched(self) -> None:
        """The checkpoint overlaps the first jail's start, and the model's first answer."""
        if self._checkpoint.ident is None:
            self._checkpoint.start()

    def _start(self) -> None:
        try:
            from taut.workspace.guard import Guard

            self._guard = Guard(self.enclosure.workspace, self.enclosure.policy, self._busy)
            self._guard.on_paths = self._publish
            self._guard.on_checkpoint = self._publish_all
            self._guard.on_findings = lambda: self.report(None)
            self._guard.contents.before_put = self._announce_put
            self._opened.set()
            self._guard.start()
        except BaseException as error:
            self._failure = error
        finally:
            self._opened.set()
            self._started.set()

    def wait(self) -> Guard:
        """Returns once the checkpoint is complete."""
        self._started.wait()
        if self._failure is not None:
            raise self._failure
        assert self._guard is not None
        return self._guard

    def subscribe(self, callback: Callable[[Iterable[str]], None]) -> None:
        """It gets every file once, and then each that is made or written, from any thread."""
        with self._subscribing:
            self._subscribers.append(callback)
            if self._guard and self._listed:
                callback(self._guard.paths())

    def _publish_all(self) -> None:
        assert self._guard is not None
        with self._subscribing:
            self._listed = True
            self._pipes |= self._guard.users_pipes()
            for callback in self._subscribers:
                callback(self._guard.paths())

    def _publish(self, paths: list[str]) -> None:
        assert self._guard is not None
        with self._subscribing:
            self._pipes |= self._guard.users_pipes(paths)
            for callback in self._subscribers:
                callback(paths)

    def _announce_put(self, path: str) -> None:
        for callback in self.before_put:
            callback(path)

    def _busy(self) -> bool:
        # Without a jail there is no telling what a command left running.
        jail = self.enclosure.jail
        return jail.busy() if jail else self._ran

    def jail_started(self, jail: Jail) -> None:
        self._ran, self._covered = False, {}

    def instructions(self, path: Path, content: bytes | None) -> bytes | None:
        self._opened.wait()
        in_packages = any(
            name in names.CACHES or names.may_be_venv(name) or names.is_build_name(name)
            for name in relative(str(path), self._root).split("/")
        )
        if (
            self._guard
            and self._guard.found_at_rest
            and not (self._started.is_set() or in_packages)
        ):
            return content
        approved = self.wait().approved(str(path), content)
        self.report(None)
        return approved

    def turn_started(self) -> None:
        if self._started.is_set():
            self.wait().new_turn()
            self.report(None)

    def before_call(self, call: Call) -> None:
        if not call.jailed:
            return
        guard, jail = self.wait(), self.enclosure.jail
        subject = call.arguments.get("command") or call.arguments.get("path", "")
        detached = guard.begin(str(subject), writes=call.writes)
        try:
            self.report(call)
            if own := [path for path in detached if not guard.is_packaged(path)]:
                self._notify(f"Hard links out of the workspace are now copies: {self.listed(own)}.")
            with self._subscribing:
                pipes = guard.users_pipes(self._pipes) if self._pipes else {}
            for path, inode in pipes.items() if jail else ():
                if jail and self._covered.get(path) != inode:
                    jail.cover(path, None)
                    self._covered[path] = inode
        except BaseException:
            guard.end()
            raise
        self._ran = jail is None

    def after_call(self, call: Call) -> None:
        if call.jailed:
            self.wait().end()
            self.report(call)
            while self._untold and call.origin != "exec":
                call.notes.append(self._untold.popleft())

    def report(self, call: Call | None) -> None:
        findings = self.wait().take_findings()
        for line in self._failures(findings):
            self._notify(line)
            if call and call.origin != "exec":
                call.notes.append(f"[taut] {line}")
        for held in findings.held:
            self._record(held, call)
            if self.enclosure.run.asker is None:
                self._refuse(held, call)
            elif call and not held.unsure:
                self._unsettled.setdefault(call.id, []).append(held)
            else:
                self._ask_whose(held)

    def _record(self, held: Held, call: Call | None) -> None:
        from taut.workspace.wording import paths_of

        self._waiting.add(held.id)
        for path in paths_of(held)[:_RECORDED_PATHS]:
            where = {"category": held.kind, "path": relative(path, self._root), "id": held.id}
            self.enclosure.run.record.write("held", call=call and call.id, **where)

    def _refuse(self, held: Held, call: Call | None, *, asked: bool = False) -> None:
        from taut.workspace.wording import KINDS, paths_of

        paths = paths_of(held)
        fix = f"taut review --apply {held.id}"
        if len(paths) == 1 and len(name := relative(paths[0], self._root)) <= 120:
            fix += f", or beforehand --allow-write {shlex.quote(printable(name))}"
        reason = f"the change to {self.listed(paths)} {KINDS[held.kind]}"
        self.enclosure.run.refused(call, Refusal(held.kind, reason, fix))
        if call and call.origin == "exec":
            call.notes.append(f"Put back and held: {reason}. Allow it with: {fix}")
        else:
            outcome = "The user refused it" if asked else "It is held for the user's review"
            (call.notes if call else self._untold).append(
                f"[taut] Refused and put back: {reason}. {outcome}, and what was there before is"
                " restored. Other changes stand. Carry on without it."
                f" The user can allow it with: {fix}"
            )

    async def settle(self, call: Call) -> None:
        import asyncio

        from taut.workspace.wording import paths_of

        for held in self._unsettled.pop(call.id, ()):
            asker = self.enclosure.run.asker
            reply = await asyncio.wrap_future(asker.ask(self._question(held))) if asker else ""
            if reply and self._decide(held, reply):
                call.notes.append(
                    f"[taut] The user allowed the change to {self.listed(paths_of(held))}."
                )
            else:
                self._refuse(held, call, asked=reply == REFUSE)

    def _question(self, held: Held) -> Question:
        from taut.workspace.wording import KINDS, diff, paths_of

        body = (
            f"The change to {self.listed(paths_of(held))} {KINDS[held.kind]}. taut has put it back."
        )
        changes = diff(held.changes, self._root, self.wait().read)
        if held.unsure:
            body += " A background process was alive in the jail, so taut cannot tell who made it."
            return Question("Was this change yours?", body, (NOT_MINE, MINE), changes)
        return Question("Allow this change?", body, (REFUSE, ALLOW), changes)

    def _ask_whose(self, held: Held) -> None:
        from taut.workspace.wording import paths_of

        asker, paths = self.enclosure.run.asker, tuple(paths_of(held))
        # A process that keeps rewriting a file gets one dialog at a time.
        if asker is None or paths in self._asking:
            return

        def answered(reply: Future[str]) -> None:
            self._asking.discard(paths)
            if not (reply.cancelled() or self.closed) and not self._decide(held, reply.result()):
                self._refuse(held, None)

        self._asking.add(paths)
        asker.ask(self._question(held)).add_done_callback(answered)

    def _decide(self, held: Held, reply: str) -> bool:
        guard, allowed = self.wait(), reply in (ALLOW, MINE)
        if allowed and (left := guard.accept(held)):
            self._notify(f"Not applied, as {self.listed(left)} changed since. See `taut review`.")
            return False
        # A dialog that closes with the TUI gives the first choice too, and that may be the user's.
        if not allowed and held.unsure:
            return False
        if not allowed:
            guard.drop(held)
        self._waiting.discard(held.id)
        outcome = "applied" if allowed else "dropped"
        self.enclosure.run.record.write("reviewed", id=held.id, category=held.kind, outcome=outcome)
        self.enclosure.run.changed()
        return allowed

    def setup(self, api: ExtensionAPI) -> None:
        from taut.host.undo import UndoCommand

        UndoCommand(self).register(api)

    def status(self) -> list[str]:
        return [f"Held changes: {len(self._waiting)} (taut review)"] if self._waiting else []

    def close(self) -> list[str]:
        if self._checkpoint.ident is not None:
            self._started.wait()
        guard, self.closed = self._guard, True
        if guard is None:
            return []
        findings = guard.close()
        for held in findings.held:
            self._record(held, None)
            self._refuse(held, None)
        lines = self._failures(findings)
        if findings.waiting:
            from taut.workspace.wording import paths_of

            count = len(findings.waiting)
            paths = dict.fromkeys(path for held in findings.waiting for path in paths_of(held))
            waiting = "1 held change waits" if count == 1 else f"{count} held changes wait"
            lines.append(f"{waiting} for `taut review`: {self.listed(paths)}.")
        if findings.committed:
            lines.append(
                f"Commits from the jail change {self.listed(sorted(findings.committed))}."
                " Read them before you check them out or push them."
            )
        if findings.store_full:
            lines.append(
                "The undo store is full, so some files are guarded against deletion at most."
                " Raise `undo_mb` under [limits], or free some disk space."
            )
        if findings.rescued:
            objects = self.listed(sorted(name[:12] for name in findings.rescued))
            lines.append(
                f"Pruned work of yours is back in git: {objects}."
                " `git show ID` shows it, and `git branch NAME ID` keeps a commit."
            )
        folders = defaultdict(list)
        for path in sorted(findings.code):
            folders[guard.disposable_root(path)].append(path)
        for folder, paths_in in folders.items():
            if name_of(folder or "") != "__pycache__":
                lines.append(
                    f"Ignored code changed, which git does not show: {self.listed(paths_in)}."
                )
        return lines

    def _failures(self, findings: Findings) -> list[str]:
        causes = defaultdict(list)
        for path, cause in findings.failed.items():
            causes[cause].append(path)
        return [f"Could not put back {self.listed(p)}: {why}." for why, p in causes.items()]

    def listed(self, paths: Iterable[str]) -> str:
        from taut.workspace.wording import listed

        return printable(listed(paths, self._root))

    def _notify(self, text: str) -> None:
        self.enclosure.run.notify(text)
