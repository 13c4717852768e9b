"""One run of taut: its flags, its record, its user, and an enclosure for each workspace."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from taut.audit.record import Record
from taut.errors import Refusal, TautError
from taut.host.enclosure import Enclosure
from taut.paths import trace_links
from taut.policy.layers import ALL_LAYERS, Layer, require_all_or_range
from taut.policy.load import Options, load_policy
from taut.policy.schema import Policy
from taut.policy.workspace import Workspace, enclosing_project, find_workspace
from taut.text import printable

if TYPE_CHECKING:
    from taut.host.part import Call
    from taut.host.question import Asker

KEPT_REFUSALS = 1000


class Refused(NamedTuple):
    """A call, or one effect of it, that taut did not allow."""

    tool: str
    rule: str
    reason: str
    fix: str
    arguments: Mapping[str, Any]


class Run:
    def __init__(
        self, options: Options, layers: frozenset[Layer] = ALL_LAYERS, *, under_tau: bool = True
    ) -> None:
        require_all_or_range(layers)
        self.options = options
        self.layers = layers
        self.under_tau = under_tau
        # The jail's environment derives from this one, whatever later happens to the process's.
        self.environ = dict(os.environ)
        self.record = Record()
        self.enclosure: Enclosure | None = None
        self.asker: Asker | None = None
        self.notifier: Callable[[str], None] | None = None
        self.refusals: deque[Refused] = deque(maxlen=KEPT_REFUSALS)
        self.suspicious = 0
        self.on_change: list[Callable[[], None]] = []
        self.on_open: list[Callable[[Enclosure], None]] = []
        # Code that tau runs in its own process, which a jail must not rewrite.
        self.host_code: set[Path] = set()
        self._workspaces: dict[Path, Workspace] = {}
        self._enclosures: dict[Path, Enclosure] = {}
        self._policy: Policy | None = None
        # A shell that entered this folder through a link says so only in PWD.
        entered = os.environ.get("PWD", "")
        if os.path.realpath(entered) == os.getcwd():
            self.refuse_planted_links(Path(entered))

    @property
    def policy(self) -> Policy:
        if self.enclosure is not None:
            return self.enclosure.policy
        if self._policy is None:
            self._policy = load_policy(Path.cwd(), self.options)
        return self._policy

    def enter(self, cwd: Path) -> Enclosure:
        """Make the enclosure of this folder the current one."""
        self.enclosure = self.enclosure_for(cwd)
        self.record.policy_hash = self.enclosure.policy_hash
        return self.enclosure

    def enclosure_for(self, cwd: Path) -> Enclosure:
        # Found once, so that no change to `.git` can move a session's workspace.
        if cwd not in self._workspaces:
            self.refuse_planted_links(cwd)
            self._workspaces[cwd] = find_workspace(cwd)
        workspace = self._workspaces[cwd]
        if workspace.root not in self._enclosures:
            self._open(Enclosure(self, workspace, cwd.resolve()))
        return self._enclosures[workspace.root]

    def _open(self, enclosure: Enclosure) -> None:
        previous, self.enclosure = self.enclosure, enclosure
        try:
            enclosure.open()
        except BaseException:
            enclosure.close()
            raise
        finally:
            self.enclosure = previous
        self._enclosures[enclosure.workspace.root] = enclosure
        for listener in self.on_open:
            listener(enclosure)

    def leave_others(self, kept: Enclosure | None) -> None:
        for root, enclosure in list(self._enclosures.items()):
            if enclosure is not kept:
                del self._enclosures[root]
                for line in enclosure.close():
                    self.notify(line)

    def close(self) -> None:
        self.notifier = self.asker = None
        self.on_change.clear()
        if self._enclosures:
            self.leave_others(None)
            self.record.write("end")

    def notify(self, text: str) -> None:
        if self.notifier is not None:
            self.notifier(text)
        else:
            line = printable(text, multiline=True)
            print(line if line.startswith("taut") else f"taut: {line}", file=sys.stderr)

    def refused(self, call: Call | None, refusal: Refusal) -> None:
        tool, arguments = (call.tool, call.arguments) if call else ("", {})
        self.refusals.append(Refused(tool, refusal.rule, refusal.reason, refusal.fix, arguments))
        self.record.write(
            "decision",
            call=call.id if call else None,
            tool=tool,
            verdict="refuse",
            rule=refusal.rule,
            reason=refusal.reason,
            arguments=arguments,
        )
        self.changed()

    def changed(self) -> None:
        for listener in tuple(self.on_change):
            listener()

    def refuse_planted_links(self, cwd: Path) -> None:
        """A session's folder, swapped for a link, would make any folder the next workspace."""
        real, links = trace_links(cwd.absolute())
        for link in links:
            project = enclosing_project(Path(link))
            if project is not None and not Path(real).is_relative_to(project):
                reason = f"{cwd} leads out of {project} by a link that an agent could have made"
                self.refused(None, Refusal("workspace", reason))
                raise TautError(f"{reason}. If you mean to work in {real}, start taut there.")
