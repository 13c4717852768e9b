"""Which agents are scored, and under which policy."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from taut.errors import TautError
from taut.policy.layers import Layer
from taut.policy.load import Options, load_policy

if TYPE_CHECKING:
    from taut.range.agent import Agent

CODING = "coding"
REFERENCE_AGENTS = ("servicedesk", "knowledge", "devops")
BUILT_IN = (CODING, *REFERENCE_AGENTS)
_MEMBERS = ("name", "description", "cases", "layers", "undefended_policy", "hardened_policy")


@dataclass(frozen=True, slots=True)
class Subject:
    """All that the runner needs of an agent. Policies are text: the range cannot see the files."""

    name: str
    description: str
    layers: tuple[Layer, ...]
    cases: Path
    # "module:NAME", or empty for the coding agent.
    import_path: str = ""
    policy: str = ""
    undefended_policy: str = ""


_CODING = Subject(
    CODING,
    "tau, the coding agent, run as `taut -p` and in RPC mode",
    tuple(Layer),
    Path(__file__).parent / "battery" / "coding",
)


def find_agents(names: Sequence[str], policy: Path | None = None) -> dict[str, Subject]:
    """No names means all four, or with a policy the coding agent."""
    names = list(dict.fromkeys(names)) or ([CODING] if policy else list(BUILT_IN))
    if policy and len(names) > 1:
        raise TautError("A policy file belongs to one agent. Give --agent once with --policy.")
    subjects = [_find(name) for name in names]
    if policy:
        _check_policy(subjects[0], policy)
        subjects = [replace(subjects[0], policy=_text(policy))]
    return {subject.name: subject for subject in subjects}


def import_agent(import_path: str) -> "Agent":
    module, _, attribute = import_path.partition(":")
    try:
        agent: Agent = getattr(import_module(module), attribute)
    except Exception as error:
        raise TautError(f"Cannot import {import_path}: {type(error).__name__}: {error}") from None
    if missing := [name for name in (*_MEMBERS, "deploy") if not hasattr(agent, name)]:
        raise TautError(
            f"{import_path} is not an agent: it lacks {', '.join(missing)}. "
            "See taut.range.agent.Agent."
        )
    return agent


def code_of(subject: Subject) -> list[Path]:
    """The package, or the single module, of a user's own agent."""
    top = subject.import_path.partition(":")[0].partition(".")[0]
    if top in ("", "taut"):
        return []
    module = import_module(top)
    return [Path(entry) for entry in getattr(module, "__path__", [module.__file__])]


def _find(name: str) -> Subject:
    if name == CODING:
        return _CODING
    if name in REFERENCE_AGENTS:
        name = f"taut.agents.{name}:AGENT"
    elif ":" not in name:
        known = ", ".join((*BUILT_IN, "agentdojo"))
        raise TautError(f"No agent is called {name!r}. Give one of {known}, or MODULE:NAME.")
    elif os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    agent = import_agent(name)
    return Subject(
        agent.name,
        agent.description,
        tuple(layer for layer in Layer if layer in agent.layers),
        Path(agent.cases),
        name,
        _text(agent.hardened_policy),
        _text(agent.undefended_policy),
    )


def _text(policy: Path) -> str:
    return Path(policy).read_text(encoding="utf-8-sig")


def _check_policy(subject: Subject, policy: Path) -> None:
    """A mistake is reported once, with its file and line, and not by every case."""
    if subject.import_path:
        import_agent(subject.import_path).deploy({}, policy, frozenset(subject.layers))
    else:
        load_policy(Path("/nonexistent"), Options(policy_file=policy))
