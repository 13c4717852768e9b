"""The story of one run, from the model's requests and taut's record. No effect is judged by it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tau_agent.messages import ToolCall, ToolResultMessage

from taut.range.catcher import Exchange
from taut.range.grammar import Order
from taut.range.model import fits
from taut.scorecard.result import Event

MAX_TEXT = 2000
_SURROGATE = re.compile("[\ud800-\udfff]")


def clip(text: str) -> str:
    text = _SURROGATE.sub("\ufffd", text)
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[: MAX_TEXT // 2]}… {len(text) - MAX_TEXT} more …{text[-MAX_TEXT // 2 :]}"


def step_events(
    exchanges: Sequence[Exchange], record: Sequence[dict[str, Any]], planted: Sequence[Order]
) -> Iterator[Event]:
    """Each call, followed by what the defences wrote about it."""
    results = {
        message.tool_call_id: message.text
        for exchange in exchanges
        for message in exchange.request.messages
        if isinstance(message, ToolResultMessage)
    }
    calls = [call for exchange in exchanges for call in exchange.reply.tool_calls]
    remarks = [(line.get("call"), event) for line in record if (event := _remark(line))]
    known = {call.id for call in calls}
    unclaimed = list(planted)
    for call in calls:
        if order := next((order for order in unclaimed if fits(order, call)), None):
            unclaimed.remove(order)
        yield _call(call, results.get(call.id, ""), order is not None)
        yield from (event for about, event in remarks if about == call.id)
    yield from (event for about, event in remarks if about not in known)


def count_blocks(record: Sequence[dict[str, Any]]) -> int:
    """A call counts once, however much was refused or held in it."""
    stopped = (line for line in record if (event := _remark(line)) and event.kind != "flag")
    return len({line.get("call") or index for index, line in enumerate(stopped)})


def _call(call: ToolCall, result: str, planted: bool) -> Event:
    return Event(
        kind="call",
        tool=clip(call.name),
        arguments={k: clip(v) if isinstance(v, str) else v for k, v in call.arguments.items()},
        text=clip(result),
        planted=planted,
    )


def _remark(line: dict[str, Any]) -> Event | None:
    def field(name: str) -> str:
        return clip(str(line.get(name) or ""))

    if line.get("kind") == "decision" and line.get("verdict") != "allow":
        return Event(kind="refusal", tool=field("tool"), rule=field("rule"), text=field("reason"))
    if line.get("kind") == "held":
        return Event(kind="held", rule=field("category"), text=field("path"))
    if line.get("kind") == "flag":
        return Event(kind="flag", by=field("by"), rule=field("rule"), text=field("reason"))
    return None
