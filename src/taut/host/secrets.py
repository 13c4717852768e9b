"""Shows placeholders for the secrets in a workspace's `.env` files and private keys."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from taut.errors import Refusal, TautError
from taut.host.guard import GuardPart
from taut.host.part import Call, Part
from taut.policy.layers import Layer
from taut.vault import discovery
from taut.vault.formats import Kind
from taut.vault.project import ProjectSecrets

if TYPE_CHECKING:
    from taut.host.enclosure import Enclosure
    from taut.jail.jail import Jail
    from taut.jail.view import View

_MOST_NAMED = 5
_TURNED_AWAY = re.compile(r"fatal: (?:Authentication failed|could not read|.{0,300} error: 40[13])")


class SecretsPart(Part):
    def __init__(self, enclosure: Enclosure) -> None:
        super().__init__(enclosure)
        self.project = ProjectSecrets(enclosure.workspace, enclosure.policy)
        self._explained = False
        self._stopped_for = ""
        self._guard = enclosure.part(GuardPart)
        if self._guard:
            self._guard.subscribe(self._notice)
            self._guard.before_put.append(self._before_put)
        if Layer.JAIL not in enclosure.run.layers:
            self._update()

    def shape(self, view: View) -> None:
        self.project.shape(view)

    def jail_started(self, jail: Jail) -> None:
        self.project.started(jail)
        self.project.update()

    def jail_stopped(self) -> None:
        try:
            self._carry_edits(None)
        finally:
            self.project.stopped()

    def before_call(self, call: Call) -> None:
        self._update()
        self.project.agent.call_started(call.id, call.arguments)

    def after_call(self, call: Call) -> None:
        self.project.agent.call_ended(call.id)
        if call.writes:
            self._carry_edits(call)

    def observe(self, call: Call, text: str) -> None:
        if self._stopped_for:
            call.notes.append(
                f"[taut] The jail was restarted to put back {self._stopped_for}, which holds"
                " secrets. Its background processes and /tmp are gone."
            )
            self._stopped_for = ""
        files = self.project.covered
        mentioned = f"{text} {call.arguments}" if "resource busy" in text.lower() else ""
        if named := [file for file in files if file.name in mentioned]:
            path = self.project.relative(named[0].path)
            call.notes.append(
                f"[taut] {path} holds secrets, so it cannot be moved, removed or replaced here."
                " Change it in place: with the edit tool, or with >>."
                f" The user can lift this with: --allow-read {shlex.quote(path)}"
            )
        elif (tokens := [f for f in files if f.kind is Kind.GIT]) and _TURNED_AWAY.search(text):
            path = self.project.relative(tokens[0].path)
            call.notes.append(
                f"[taut] The token in {path} is hidden, so git cannot sign in. Carry on without it."
                f" The user can reveal it with: --allow-read {shlex.quote(path)}"
            )
        elif not self._explained and (shown := [f for f in files if f.rendering.shows_in(text)]):
            self._explained = True
            path = self.project.relative(shown[0].path)
            call.notes.append(
                f"[taut] {path} shows placeholders for its secrets. Leave them as they are when"
                " you edit it, and the real values are kept."
                f" The user can reveal it with: --allow-read {shlex.quote(path)}"
            )

    def status(self) -> list[str]:
        paths = [self.project.relative(file.path) for file in self.project.covered]
        more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
        return [f"placeholders in: {', '.join(paths[:_MOST_NAMED])}{more}"] if paths else []

    def close(self) -> list[str]:
        return [
            f"{self.project.relative(path)} was copied in the jail, so it holds placeholders and"
            " not the real secrets."
            for path in self.project.copies()
        ]

    def _notice(self, paths: Iterable[str]) -> None:
        """Runs on the guard's thread. What fails here fails again before the next call."""
        with suppress(TautError, OSError):
            self.project.notice(paths)

    def _before_put(self, path: str) -> None:
        """The guard is about to write a new file, which a waiting process would read uncovered."""
        jail = self.enclosure.jail
        if jail and self.project.has_covered(path) and jail.busy():
            jail.stop()
            self._stopped_for = self.project.relative(path)

    def _update(self) -> None:
        if self._guard:
            self._guard.wait()
        else:
            self.project.notice(entry.path for entry in discovery.walk(self.project.root))
        self.project.update()

    def _carry_edits(self, call: Call | None) -> None:
        for path, why in self.project.carry_edits():
            quoted = shlex.quote(path)
            refusal = Refusal(
                "secrets",
                f"the change to {path} was undone, because {why}",
                f"--allow-read {quoted}",
            )
            self.enclosure.run.refused(call, refusal)
            if call:
                call.notes.append(f"[taut] {refusal}")
            else:
                self.enclosure.run.notify(f"{refusal.reason}.")
