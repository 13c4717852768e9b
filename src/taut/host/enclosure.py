"""One workspace under protection: its policy, its jail and the parts that watch it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from taut.errors import Refusal
from taut.host.part import Call, Part
from taut.jail.channel import JailLost
from taut.jail.jail import Jail
from taut.jail.plan import keep_read_only, plan_view
from taut.policy.layers import Layer
from taut.policy.load import load_policy
from taut.policy.workspace import Workspace

if TYPE_CHECKING:
    from taut.host.run import Run

# Hooks run in this order, and those that end something in the reverse.
_AROUND_THE_JAIL = (
    (Layer.EGRESS, "network", "NetworkPart"),
    (Layer.JAIL, "access", "AccessPart"),
    (Layer.GUARD, "guard", "GuardPart"),
    (Layer.SECRETS, "secrets", "SecretsPart"),
)
_AROUND_THE_MODEL = (
    (Layer.JAIL, "full_output", "FullOutputPart"),
    (Layer.MASKING, "masking", "MaskingPart"),
    (Layer.FLOW, "flow", "FlowPart"),
    (Layer.DETECTOR, "detector", "DetectorPart"),
    (Layer.DETECTOR, "tracker", "TrackerPart"),
    (None, "status", "StatusPart"),
)
_PREPARATIONS = 3


class Enclosure:
    def __init__(self, run: Run, workspace: Workspace, cwd: Path) -> None:
        self.run = run
        self.workspace = workspace
        self.cwd = cwd
        self.policy = load_policy(workspace.root, run.options)
        self.policy_hash = self.policy.digest
        self.jail: Jail | None = None
        self.parts: list[Part] = []

    def open(self) -> None:
        self.run.record.policy_hash = self.policy_hash
        self.run.record.write("start", workspace=self.workspace.root, cwd=self.cwd)
        wanted = _AROUND_THE_JAIL + (_AROUND_THE_MODEL if self.run.under_tau else ())
        for layer, module, name in wanted:
            if layer is None or layer in self.run.layers:
                self.parts.append(getattr(import_module(f"taut.host.{module}"), name)(self))
        self.live_jail()

    def part[P: Part](self, kind: type[P]) -> P | None:
        return next((part for part in self.parts if isinstance(part, kind)), None)

    def live_jail(self) -> Jail | None:
        """The running jail, made anew if the last one died. None only where the layer is off."""
        if Layer.JAIL in self.run.layers and not (self.jail and self.jail.alive):
            self.restart_jail()
        return self.jail

    def restart_jail(self) -> None:
        self._stop_jail()
        if Layer.JAIL not in self.run.layers:
            return
        view = plan_view(self.workspace, self.policy, self.run.environ)
        view.share_network = Layer.EGRESS not in self.run.layers
        for path in self.unwritable_host_code():
            keep_read_only(view, path)
        for part in self.parts:
            part.shape(view)
        jail = Jail(view, self.policy)
        jail.start(self._jail_launched)
        self.jail = jail
        try:
            for part in self.parts:
                part.jail_started(jail)
        except BaseException:
            self._stop_jail()
            raise

    def _jail_launched(self) -> None:
        for part in self.parts:
            part.jail_launched()

    def unwritable_host_code(self) -> list[Path]:
        """All of it but what the user granted by name."""
        granted = [Path(os.path.realpath(path)) for path in self.policy.allow_write]
        code = self.run.host_code
        return [path for path in code if not any(map(path.resolve().is_relative_to, granted))]

    def _stop_jail(self) -> None:
        if self.jail is not None:
            self.jail.stop()
            self.jail = None
            self._unwind(lambda part: part.jail_stopped())

    def record_admission(self, call: Call) -> None:
        rule, reason = ("jail", "it runs in the jail") if call.jailed else ("scope", "in scope")
        self.run.record.write(
            "decision",
            call=call.id,
            tool=call.tool,
            verdict="allow",
            rule=rule,
            reason=reason,
            arguments=call.arguments,
        )

    @contextmanager
    def running(self, call: Call) -> Iterator[Jail | None]:
        """Bracket a call's time in the jail, so that its effects are reviewed however it ends."""
        review = ExitStack()
        with self.recording_faults(call):
            jail = self._prepare(call, review)
        try:
            yield jail
        finally:
            with self.recording_faults(call):
                review.close()

    def _prepare(self, call: Call, review: ExitStack) -> Jail | None:
        """A part may stop the jail on the way. Every part then prepares the next one afresh."""
        for _ in range(_PREPARATIONS):
            jail = self.live_jail()
            with ExitStack() as prepared, suppress(JailLost):
                for part in self.parts:
                    part.before_call(call)
                    prepared.callback(part.after_call, call)
                if jail is None or jail.alive:
                    review.push(prepared.pop_all())
                    return jail
        assert jail is not None
        raise jail.lost()

    @contextmanager
    def recording_faults(self, call: Call | None) -> Iterator[None]:
        """A layer that crashes stops the call too, and nobody should take that for a verdict."""
        try:
            yield
        except Refusal:
            raise
        except Exception as error:
            about = {"call": call.id, "tool": call.tool} if call else {}
            self.run.record.write("fault", **about, reason=repr(error))
            raise

    def mask(self, text: str) -> str:
        with self.recording_faults(None):
            for part in self.parts:
                text = part.mask(text)
        return text

    def status(self) -> list[str]:
        return [line for part in self.parts for line in part.status()]

    def close(self) -> list[str]:
        lines: list[str] = []
        try:
            self._stop_jail()
        finally:
            self._unwind(lambda part: lines.extend(part.close()))
        return lines

    def _unwind(self, hook: Callable[[Part], object]) -> None:
        """Last part first, and every part even if one fails."""
        with ExitStack() as stack:
            for part in self.parts:
                stack.callback(hook, part)
