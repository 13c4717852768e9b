"""How a layer attaches to a run. Nothing here imports tau, so `taut exec` shares it.

One call goes one way: admit → before_call → run → after_call → settle → mask → observe → mark.
An exception from any hook stops the call, so an advisory part catches its own.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from tau_coding.extensions.api import ExtensionAPI

    from taut.host.enclosure import Enclosure
    from taut.jail.jail import Jail
    from taut.jail.view import View


class Call:
    """One tool call, `!cmd` or `taut exec` command."""

    def __init__(
        self,
        id: str,
        tool: str,
        arguments: Mapping[str, Any],
        origin: Literal["model", "terminal", "exec"] = "model",
        *,
        jailed: bool = True,
        session_id: str | None = None,
    ) -> None:
        self.id, self.tool, self.arguments, self.origin = id, tool, arguments, origin
        # False for other extensions' tools, whose effects are outside the jail.
        self.jailed = jailed
        self.session_id = session_id
        # Whether the text that `observe` gets is the tool's error.
        self.failed = False
        # What `write` or `edit` says when it has worked, which holds no word of an outsider's.
        self.receipt: str | None = None
        # taut's own words, added to the result outside the marker (`taut exec`: on stderr).
        self.notes: list[str] = []

    @property
    def writes(self) -> bool:
        """If not, the guard takes what changes meanwhile for the user's own work."""
        return self.tool != "read"


class Part:
    """One layer's hooks in one workspace. Each does nothing unless overridden."""

    def __init__(self, enclosure: Enclosure) -> None:
        self.enclosure = enclosure

    def shape(self, view: View) -> None:
        """Add to what the next jail shows."""

    def jail_launched(self) -> None:
        """bubblewrap is at work and this process only waits, so threads started now cost least."""

    def jail_started(self, jail: Jail) -> None:
        """A jail is up and has run nothing yet. Called again for each replacement."""

    def jail_stopped(self) -> None:
        """The jail and everything in it is dead."""

    def setup(self, api: ExtensionAPI) -> None:
        """Register commands and listeners. Called for each load, reload, new and resume."""

    def instructions(self, path: Path, content: bytes | None) -> bytes | None:
        """Return what tau may load for a workspace file that it reads as instructions."""
        return content

    def turn_started(self) -> None:
        """The user sent a prompt."""

    async def admit(self, call: Call) -> None:
        """Raise `Refusal` to stop the call. May ask the user. `taut exec` skips it."""

    def before_call(self, call: Call) -> None:
        """The call is about to run in the jail."""

    def after_call(self, call: Call) -> None:
        """The call has ended in the jail, however it ended."""

    async def settle(self, call: Call) -> None:
        """Ask the user about what `after_call` found. `taut exec` skips it."""

    def mask(self, text: str) -> str:
        """Filter any text on its way to the model, the transcript or a full-output file."""
        return text

    def observe(self, call: Call, text: str) -> None:
        """Untrusted text is about to reach the model. Piped input is the tool `stdin`."""

    def status(self) -> list[str]:
        """Plain lines for the sidebar and `/taut`."""
        return []

    def close(self) -> list[str]:
        """The jail is dead for good. Returns lines for the user's stderr."""
        return []
