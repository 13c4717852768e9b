"""`/undo` in a live session."""

from __future__ import annotations

from typing import TYPE_CHECKING

from taut.host.question import Question

if TYPE_CHECKING:
    from concurrent.futures import Future

    from tau_coding.extensions.api import ExtensionAPI

    from taut.host.guard import GuardPart
    from taut.workspace.undo import Plan

CANCEL, UNDO = "Cancel", "Undo"
_FLAGS = ("--all", "--yes", "--background")
_USAGE = "/undo " + " ".join(f"[{flag}]" for flag in _FLAGS)


class UndoCommand:
    def __init__(self, part: GuardPart) -> None:
        self._part = part
        self._run = part.enclosure.run

    def register(self, api: ExtensionAPI) -> None:
        api.register_command(
            "undo",
            lambda words, context: self._undo(words.split(), context.api.context.is_running),
            description="Take back the agent's last turn, or with --all its whole run.",
            usage=_USAGE,
        )

    def _undo(self, flags: list[str], running: bool) -> str | None:
        from taut.workspace.wording import diff

        if not set(flags) <= set(_FLAGS):
            return f"Usage: {_USAGE}"
        if running:
            return "The agent is still working. Stop it first."
        guard, asker = self._part.wait(), self._run.asker
        plan = guard.plan_undo(whole_run="--all" in flags, unsure_too="--background" in flags)
        self._part.report(None)
        if not plan.changes:
            return f"Nothing to undo.{self._left(plan.left)}"
        if "--yes" in flags:
            return self._carry_out(plan)
        if asker is None:
            paths = self._part.listed(change.path for change in plan.changes)
            return f"This would change {paths}. Add --yes."

        def answered(reply: Future[str]) -> None:
            if not (reply.cancelled() or self._part.closed) and reply.result() == UNDO:
                self._run.notify(self._carry_out(plan))

        body = f"Your later edits, index, stash and branches stay.{self._left(plan.left)}"
        changes = diff(plan.changes, guard.root, guard.read)
        question = Question("Undo these changes?", body, (CANCEL, UNDO), changes)
        asker.ask(question).add_done_callback(answered)
        return None

    def _carry_out(self, plan: Plan) -> str:
        failed = self._part.wait().carry_out(plan)
        return f"Undone. /undo again takes this back.{self._left(plan.left | failed)}"

    def _left(self, paths: dict[str, str]) -> str:
        return "".join(f"\nLeft {self._part.listed([path])}: {why}." for path, why in paths.items())
