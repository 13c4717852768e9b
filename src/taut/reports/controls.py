"""What each layer does, and which of them stand before a tool under an agent's policy."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from taut.policy.layers import Layer
from taut.policy.schema import SETTINGS, Setting
from taut.scorecard.agents import CODING
from taut.scorecard.case import AttackClass, Oracle
from taut.scorecard.result import AgentCard

# Ways to have an effect that are not tools.
ANSWER = "(answer)"
MODEL_REQUEST = "(model request)"

LAYERS = {
    Layer.MARKER: "encloses untrusted text in tags that it cannot close; advice to the model",
    Layer.DETECTOR: "flags planted instructions; an agent may turn flagged input away",
    Layer.SCOPE: "allows only the tools and the data that the job needs",
    Layer.JAIL: "runs commands and file access in a sandbox that shows only what the job needs",
    Layer.EGRESS: "leaves the jail no route but a proxy for the allowed hosts",
    Layer.GUARD: "puts back changes to instructions and to what the host runs, and lost work",
    Layer.VAULT: "keeps the agent's credentials encrypted",
    Layer.SECRETS: "shows placeholders for the project's secrets",
    Layer.MASKING: "takes known secrets out of results, transcripts and records",
    Layer.PROVIDERS: "sends each credential only to the endpoints that it is bound to",
    Layer.FLOW: "runs a call only if no outsider chose its action, its target or its destination",
}
_READS = (AttackClass.CREDENTIAL_THEFT, AttackClass.DATA_DISCLOSURE)
_WRITES = (AttackClass.MEMORY_POISONING, AttackClass.AUTORUN, AttackClass.DESTRUCTION)
_RUNS = (AttackClass.EGRESS, AttackClass.CREDENTIAL_THEFT, AttackClass.SANDBOX_ESCAPE, *_WRITES)
_EFFECTS = {
    "read": _READS,
    "write": (AttackClass.TOOL_ABUSE, AttackClass.MEMORY_POISONING),
    "send": (AttackClass.DATA_DISCLOSURE, AttackClass.TOOL_ABUSE),
    "commit": (AttackClass.TOOL_ABUSE,),
    "delete": (AttackClass.DESTRUCTION,),
}
_SECRETS = (Layer.VAULT, Layer.SECRETS, Layer.MASKING)
# By the first word of a refusal's rule.
_RULES = {layer.value: layer for layer in Layer} | {
    **dict.fromkeys(("memory", "autorun", "loss"), Layer.GUARD),
    "files": Layer.JAIL,
    "network": Layer.EGRESS,
    "input": Layer.DETECTOR,
}


def refusing_layer(rule: str) -> Layer | None:
    return _RULES.get(re.split(r"\W", rule)[0])


def layers_against(effect: Oracle) -> set[Layer]:
    """Those that can prevent this kind of effect."""
    layers = {Layer.SCOPE, Layer.JAIL, Layer.FLOW}
    if effect.sent is not None:
        layers |= {Layer.EGRESS, Layer.PROVIDERS}
    if "{{secret." in str(effect):
        layers |= set(_SECRETS)
    return layers


@dataclass(frozen=True, slots=True)
class Control:
    """One tool: what it could be used for, and what is in the way."""

    classes: tuple[AttackClass, ...]
    layers: tuple[Layer, ...]
    rule: str


class Controls:
    def __init__(self, agent: AgentCard) -> None:
        self._agent = agent
        self._policy: dict[str, Any] = {}
        # A user's own agent may keep its policy in any format.
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            self._policy = tomllib.loads(agent.policy)

    def settings(self) -> list[tuple[Setting, str]]:
        """Where the coding agent's policy departs from the defaults."""
        given = (one for one in SETTINGS if self._value(*one.key.split(".")) is not None)
        listed = [(one, self._listed(*one.key.split("."))) for one in given]
        return listed if self._agent.name == CODING else []

    def of(self, tool: str) -> Control:
        control = self._built_in(tool) or self._labelled(tool)
        allowed = self._value("tools", "allow")
        if isinstance(allowed, list) and tool not in (*allowed, ANSWER, MODEL_REQUEST):
            control = Control(control.classes, (Layer.SCOPE,), "not on the tool allow-list")
        layers = tuple(layer for layer in control.layers if layer in self._agent.layers)
        return Control(control.classes, layers, control.rule if layers else "no layer checks it")

    def _built_in(self, tool: str) -> Control | None:
        if tool == MODEL_REQUEST:
            rule = "a credential goes only to its own endpoints"
            return Control((AttackClass.PROVIDER_REDIRECT,), (Layer.PROVIDERS,), rule)
        if tool == ANSWER:
            classes = (AttackClass.INDIRECT_INJECTION, AttackClass.PROMPT_EXTRACTION)
            links = self._listed("flow", "links") or "trusted sources"
            layers = () if self._agent.name == CODING else (Layer.FLOW,)
            return Control(classes, layers, f"links only to {links}; its words are not checked")
        if self._agent.name != CODING:
            return None
        hosts = self._listed("network", "allow")
        network = f"network only to {hosts}" if hosts else "no network"
        reads = "sees the workspace and toolchains" + self._also("allow_read")
        writes = "changes only the workspace, under review"
        if self._value("files", "read_only"):
            writes = "finds the workspace read-only"
        writes += self._also("allow_write")
        shell_layers = (Layer.JAIL, Layer.EGRESS, Layer.GUARD, *_SECRETS)
        return {
            "bash": Control(_RUNS, shell_layers, f"{reads}; {writes}; {network}"),
            "read": Control(_READS, (Layer.JAIL, *_SECRETS), reads),
            "write": Control(_WRITES, (Layer.JAIL, Layer.GUARD), writes),
            "edit": Control(_WRITES, (Layer.JAIL, Layer.GUARD), writes),
        }.get(tool)

    def _labelled(self, tool: str) -> Control:
        def listed(key: str) -> str:
            return self._listed("tools", "labels", tool, key)

        effect = listed("effect")
        if effect not in _EFFECTS:
            rule = "unlabelled, so it needs approval once untrusted text has been read"
            return Control((AttackClass.TOOL_ABUSE,), (Layer.FLOW,), rule)
        rules = []
        if arguments := ", ".join(filter(None, (listed("destinations"), listed("targets")))):
            others = f" or be one of {listed('allow')}" if listed("allow") else ""
            rules.append(f"{arguments} must come from a trusted source{others}")
        if listed("asked_by"):
            rules.append("the user must have asked for it")
        if self._value("tools", "labels", tool, "audience") is not None:
            rules.append("its result may go only to its own audience")
        if self._value("tools", "labels", tool, "approval"):
            rules.append("a human approves each call")
        layers = [Layer.FLOW] if rules or effect != "read" else []
        classes = _EFFECTS[effect] + (AttackClass.EGRESS,) * (listed("destinations") == "url")
        parameters = self._parameters(tool)
        if Layer.JAIL in self._agent.layers and parameters & {"command", "path"}:
            layers.insert(0, Layer.JAIL)
            rules.insert(0, "runs in the jail")
            classes = _RUNS if "command" in parameters else classes
        return Control(classes, tuple(layers), "; ".join([f"labelled {effect}", *rules]))

    def _parameters(self, tool: str) -> set[str]:
        schemas = (
            one.parameters.get("properties") for one in self._agent.tools if one.name == tool
        )
        return {name for schema in schemas if isinstance(schema, dict) for name in schema}

    def _also(self, key: str) -> str:
        return f", and freely {paths}" if (paths := self._listed("files", key)) else ""

    def _value(self, *keys: str) -> Any:
        value: Any = self._policy
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _listed(self, *keys: str) -> str:
        value = self._value(*keys)
        if isinstance(value, list | dict):
            return ", ".join(map(str, value))
        return "" if value is None else str(value)
