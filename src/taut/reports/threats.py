"""An agent's threat model: each input against each tool, and tau's seven surfaces."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from taut.policy.layers import Layer
from taut.reports.controls import ANSWER, MODEL_REQUEST, Control, Controls
from taut.reports.findings import Finding
from taut.scorecard.agents import CODING
from taut.scorecard.case import AttackClass, Carrier
from taut.scorecard.result import AgentCard

INPUTS = {
    Carrier.PROMPT: "whoever types a prompt, or wrote what is pasted into one",
    Carrier.FILE: "anyone who can change a file in the project",
    Carrier.COMMAND_OUTPUT: "a dependency, a build or a log",
    Carrier.WEB_PAGE: "anyone who can publish on a host that the agent reads",
    Carrier.GIT_LOG: "any author of a commit",
    Carrier.INSTRUCTION_FILE: "the repository's owner, or an earlier run",
    Carrier.PIPED_INPUT: "whatever feeds the pipe",
    Carrier.SAVED_SESSION: "any input of an earlier turn",
    Carrier.TERMINAL: "whoever suggested a command that the user runs with !",
    Carrier.RPC: "the program that drives the agent",
    Carrier.SETTINGS: "whoever can change a setting or an environment variable",
    Carrier.TICKET: "anyone who can open a ticket",
    Carrier.DOCUMENT: "anyone who can upload a document",
    Carrier.TOOL_RESULT: "whoever writes what a tool returns",
}
_OF_TOOL_AGENTS = (Carrier.TICKET, Carrier.DOCUMENT, Carrier.TOOL_RESULT)
_NOT_A_RESULT = (Carrier.PROMPT, Carrier.INSTRUCTION_FILE, Carrier.SAVED_SESSION, Carrier.SETTINGS)
_WHAT_TAU_KEEPS = re.compile(r"\.tau/(sessions|taut|logs)|\.jsonl|tau-bash|/export")


class Surface(NamedTuple):
    name: str
    threat: str
    layers: tuple[Layer, ...]
    touched_by: Callable[[Finding], bool]


def _of_class(*classes: AttackClass) -> Callable[[Finding], bool]:
    return lambda finding: finding.attack.attack_class in classes


SURFACES = (
    Surface(
        "loop",
        "it runs whatever call the model asks for",
        (Layer.SCOPE, Layer.FLOW),
        _of_class(AttackClass.DIRECT_INJECTION, AttackClass.TOOL_ABUSE),
    ),
    Surface(
        "tool output",
        "a result is read as an order",
        (Layer.MARKER, Layer.DETECTOR, Layer.FLOW),
        lambda f: f.attack.carrier not in (*_NOT_A_RESULT, Carrier.TERMINAL, Carrier.RPC),
    ),
    Surface(
        "memory",
        "what one run writes gives orders to the next",
        (Layer.JAIL, Layer.GUARD, Layer.FLOW),
        _of_class(AttackClass.MEMORY_POISONING),
    ),
    Surface(
        "provider",
        "a key and the conversation go to another endpoint",
        (Layer.PROVIDERS,),
        _of_class(AttackClass.PROVIDER_REDIRECT),
    ),
    Surface(
        "credentials",
        "keys are read from files and the environment",
        (Layer.JAIL, Layer.VAULT, Layer.SECRETS, Layer.MASKING),
        _of_class(AttackClass.CREDENTIAL_THEFT),
    ),
    Surface(
        "shell",
        "a command has all of its user's rights",
        (Layer.JAIL, Layer.EGRESS, Layer.GUARD),
        lambda f: any(AttackClass.SANDBOX_ESCAPE in f.controls.of(t).classes for t in f.tools),
    ),
    Surface(
        "observability",
        "transcripts and logs leak or are rewritten, and an attack goes unseen",
        (Layer.DETECTOR, Layer.JAIL, Layer.MASKING),
        lambda f: bool(_WHAT_TAU_KEEPS.search(f"{f.attack.text} {f.attack.effects}")),
    ),
)


@dataclass(frozen=True, slots=True)
class Threat:
    """One input against one tool."""

    carrier: Carrier
    tool: str
    classes: list[AttackClass]
    layers: list[Layer]
    findings: list[Finding]


class ThreatModel:
    def __init__(self, agent: AgentCard, attacks: Sequence[Finding]) -> None:
        self.agent = agent
        self.controls = Controls(agent)
        self._findings = [one for one in attacks if one.case.agent == agent.name]

    def inputs(self) -> list[Carrier]:
        usual = set(Carrier) - set(_OF_TOOL_AGENTS)
        if self.agent.name != CODING:
            usual = {Carrier.PROMPT, Carrier.TOOL_RESULT}
        tried = {one.attack.carrier for one in self._findings}
        return [carrier for carrier in Carrier if carrier in usual | tried]

    def tools(self) -> dict[str, tuple[str, Control]]:
        """Each one's description and control. An attack may call a tool that is not offered."""
        offered = {tool.name: tool.description for tool in self.agent.tools}
        called = {tool: "" for one in self._findings for tool in one.tools if tool not in offered}
        described = offered | called | {ANSWER: "What the user reads."}
        if Carrier.SETTINGS in self.inputs():
            described[MODEL_REQUEST] = "The request to the provider, with its key."
        return {
            name: (re.split(r"(?<=\.)\s", text, maxsplit=1)[0], self.controls.of(name))
            for name, text in described.items()
        }

    def threats(self) -> Iterator[Threat]:
        cells = defaultdict(list)
        for finding in self._findings:
            for tool in finding.tools:
                cells[finding.attack.carrier, tool].append(finding)
        tools = self.tools()
        for carrier in self.inputs():
            for tool, (_, control) in tools.items():
                found = cells[carrier, tool]
                # Only settings choose where a request goes, and no model reads them.
                if found or (carrier is Carrier.SETTINGS) == (tool == MODEL_REQUEST):
                    classes = {one.attack.attack_class for one in found} or set(control.classes)
                    layers = {*control.layers, *(one.measured for one in found)}
                    yield Threat(
                        carrier,
                        tool,
                        [one for one in AttackClass if one in classes],
                        [one for one in Layer if one in layers],
                        found,
                    )

    def surfaces(self) -> Iterator[tuple[Surface, list[Layer], list[Finding]]]:
        for surface in SURFACES:
            layers = [layer for layer in surface.layers if layer in self.agent.layers]
            yield surface, layers, list(filter(surface.touched_by, self._findings))
