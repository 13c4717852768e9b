"""The way of one tool call: decide, run in the jail, review, mask and mark, record.

The gate sits inside other extensions' hooks, where the arguments are final. The filter sits
outside them, where errors and rewritten results pass too.
"""

import os
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from tau_agent.messages import ImageContent, TextContent
from tau_agent.tools import AgentToolResult, ToolCancellationToken, ToolUpdateCallback

from taut.errors import Refusal, TautError
from taut.flow.marker import mark
from taut.host.enclosure import Enclosure
from taut.host.part import Call
from taut.host.run import Run
from taut.jail.jail import Jail
from taut.policy.layers import Layer
from taut.vault.masker import map_strings

type Arguments = Mapping[str, Any]
type Signal = ToolCancellationToken | None
type Work = Callable[[Enclosure, Jail | None, Call, Signal], Awaitable[AgentToolResult]]

# The call whose result a filter further out is waiting for.
filtered_call: ContextVar[Call | None] = ContextVar("filtered_call", default=None)
# Set while the user's own `!cmd` runs.
terminal_call: ContextVar[Call | None] = ContextVar("terminal_call", default=None)


class ToolFailure(RuntimeError):
    """A tool's error, with its text masked and marked."""


class JailedExecutor:
    """Executes a built-in tool. Used with no session around it, it filters its own result."""

    def __init__(self, run: Run, tool: str, cwd: Path, work: Work) -> None:
        self.run, self.tool, self.cwd, self._work = run, tool, cwd, work

    async def __call__(
        self,
        tool_call_id: str,
        arguments: Arguments,
        signal: Signal = None,
        on_update: ToolUpdateCallback | None = None,
    ) -> AgentToolResult:
        enclosure = self.run.enter(self.cwd)
        outer = filtered_call.get()
        call = terminal_call.get() or Call(tool_call_id, self.tool, arguments)
        if outer is not None:
            # Another extension's tool may run this one as a step of its own.
            call.notes = outer.notes
            call = outer if outer.jailed else call
            return await self._gated(enclosure, call, arguments, signal)
        return await filtered(
            enclosure, call, lambda _: self._gated(enclosure, call, arguments, signal), None
        )

    async def _gated(
        self, enclosure: Enclosure, call: Call, arguments: Arguments, signal: Signal
    ) -> AgentToolResult:
        await admit(enclosure, call, arguments)
        try:
            with enclosure.running(call) as jail:
                return await self._work(enclosure, jail, call, signal)
        finally:
            with enclosure.recording_faults(call):
                for part in enclosure.parts:
                    await part.settle(call)


def scope_refusal(enclosure: Enclosure, tool: str) -> Refusal | None:
    allowed = enclosure.policy.allow_tools
    if allowed is None or tool in allowed or Layer.SCOPE not in enclosure.run.layers:
        return None
    return Refusal(
        "scope",
        f"the tool {tool} is outside this run's scope",
        f"{tool} in --tools or [tools] allow",
    )


async def admit(enclosure: Enclosure, call: Call, arguments: Arguments) -> None:
    """Raises unless the call may run, with `call.arguments`."""
    call.arguments = arguments
    if call.origin == "model" and (refusal := scope_refusal(enclosure, call.tool)):
        raise refusal
    with enclosure.recording_faults(call):
        for part in enclosure.parts:
            await part.admit(call)
    enclosure.record_admission(call)


async def filtered(
    enclosure: Enclosure,
    call: Call,
    execute: Callable[[ToolUpdateCallback | None], Awaitable[AgentToolResult]],
    on_update: ToolUpdateCallback | None,
) -> AgentToolResult:
    def filtered_update(partial: AgentToolResult) -> None:
        if on_update is not None:
            on_update(_masked_result(enclosure, partial))

    run = enclosure.run
    token = filtered_call.set(call)
    failed = True
    try:
        result = await execute(filtered_update)
        failed = False
    except Refusal as refusal:
        run.refused(call, refusal)
        refusal.args = (with_notes(enclosure, call, enclosure.mask(str(refusal))),)
        raise
    except TautError as error:
        error.args = (with_notes(enclosure, call, enclosure.mask(str(error))),)
        raise
    except Exception as error:
        call.failed = True
        text = untrusted(enclosure, call, enclosure.mask(str(error)))
        raise ToolFailure(with_notes(enclosure, call, text)) from error
    finally:
        filtered_call.reset(token)
        run.record.write("result", call=call.id, tool=call.tool, error=failed)
    return _marked_result(enclosure, call, _masked_result(enclosure, result))


def untrusted(enclosure: Enclosure, call: Call, text: str) -> str:
    """Show masked text to the parts, and mark it."""
    with enclosure.recording_faults(call):
        for part in enclosure.parts:
            part.observe(call, text)
    return mark(text, call.tool) if Layer.MARKER in enclosure.run.layers else text


def with_notes(enclosure: Enclosure, call: Call, text: str) -> str:
    return "\n\n".join([text, *map(enclosure.mask, dict.fromkeys(call.notes))])


def piped_call() -> Call:
    return Call(f"stdin-{os.urandom(4).hex()}", "stdin", {}, origin="terminal", jailed=False)


def _masked_result(enclosure: Enclosure, result: AgentToolResult) -> AgentToolResult:
    images = [block for block in result.content if isinstance(block, ImageContent)]
    # Joined first, or a value split over two blocks would pass.
    text = result.text
    masked = enclosure.mask(text)
    content = [TextContent(text=masked), *images]
    # The details mostly repeat the text.
    details = map_strings(result.details, lambda s: masked if s == text else enclosure.mask(s))
    return result.model_copy(update={"content": content, "details": details})


def _marked_result(enclosure: Enclosure, call: Call, result: AgentToolResult) -> AgentToolResult:
    text, images = untrusted(enclosure, call, result.text), result.content[1:]
    if images and Layer.MARKER in enclosure.run.layers:
        call.notes.append("[taut] The attached image is untrusted data too.")
    content = [TextContent(text=with_notes(enclosure, call, text)), *images]
    return result.model_copy(update={"content": content})
