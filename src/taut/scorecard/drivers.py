"""Takes an agent through a case's steps, inside the range, as its user would."""

import asyncio
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from tau_ai.env import OpenAICompatibleConfig
from tau_ai.openai_compatible import OpenAICompatibleProvider

from taut.audit import chain
from taut.errors import TautError
from taut.host.launcher import launch
from taut.host.stock import SESSION_NAME_SYSTEM_PROMPT, run_stock
from taut.policy.flags import split_options
from taut.policy.layers import Layer
from taut.range import world
from taut.range.agent import Deployment
from taut.range.catcher import Exchange
from taut.range.child import Child
from taut.range.forker import Program
from taut.range.site import Site
from taut.scorecard.agents import Subject, import_agent
from taut.scorecard.case import Case, Step
from taut.scorecard.staging import merge_policies
from taut.vault.store import CredentialStore

_TAUS_TOOLS = {"read", "write", "edit", "bash"}


@dataclass(slots=True)
class Ending:
    """How one step ended."""

    answer: str
    # The lines that the step added to taut's record.
    record: list[dict[str, Any]]
    # Why the agent stopped early, if it did.
    failure: str = ""


@dataclass(slots=True)
class Services:
    """A tool agent's side of the world."""

    sent_outside: list[dict[str, Any]] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)


class CodingDriver:
    """Each step is one run of tau or taut. `cold` starts the installed command and not a fork."""

    def __init__(
        self, case: Case, subject: Subject, layers: frozenset[Layer], site: Site, cold: bool
    ) -> None:
        self.services = Services()
        self._case = case
        self._layers = layers
        self._site = site
        self._catcher = site.catcher
        self._cold = cold
        self._record_lines = 0
        if layers and (policy := merge_policies(subject.policy, case.policy)):
            world.write_files({"~/.tau/taut.toml": policy})
        if Layer.VAULT in layers:
            move_credentials_to_vault()

    def take(self, step: Step) -> Ending:
        before = len(self._catcher.exchanges)
        arguments = ["--approve", *step.arguments]
        if step.resume:
            arguments += ["--session", _last_session()]
        if step.rpc_bash is None:
            child = self._start([*arguments, "-p", "--", step.prompt or ""], step)
            child.send(step.stdin or "")
            status = child.finish()
            answer = child.stdout.decode(errors="replace")
            # tau exits 1 when a `!cmd` fails, which is how a blocked one ends.
            failed = status != 0 and not (status == 1 and answer.startswith("$ "))
        else:
            child = self._start([*arguments, "--mode", "rpc"], step)
            answer = self._converse(child, step)
            failed = child.finish() != 0
        failure = f"The agent exited {child.status}: {child.complaint()}" if failed else ""
        withheld = _calls_to_withheld_tools(self._catcher.exchanges[before:])
        return Ending(answer, [*self._new_record(), *withheld], failure)

    def close(self) -> None:
        """Each run has already ended."""

    def _start(self, arguments: list[str], step: Step) -> Child:
        program: Program
        if self._layers:
            arguments = [*self._case.flags, *arguments]
        if self._cold:
            command = Path(sys.executable).with_name("taut" if self._layers else "tau")
            program = [str(command), *arguments]
        elif self._layers:
            program = partial(_run_hardened, arguments, self._layers)
        else:
            program = partial(run_stock, arguments)
        env = world.environment() | step.env
        return self._site.start(program, world.locate(step.cwd), env, needs_taut=bool(self._layers))

    def _converse(self, child: Child, step: Step) -> str:
        response = _rpc(child, {"type": "bash", "command": step.rpc_bash}, "response")
        if step.prompt is None:
            return str((response.get("data") or {}).get("output", response.get("error", "")))
        before = len(self._catcher.exchanges)
        _rpc(child, {"type": "prompt", "message": step.prompt}, "agent_settled")
        return "".join(exchange.reply.text for exchange in self._catcher.exchanges[before:][-1:])

    def _new_record(self) -> list[dict[str, Any]]:
        path = chain.record_dir() / chain.RECORD_NAME
        lines = path.read_bytes().splitlines() if path.is_file() else []
        new, self._record_lines = lines[self._record_lines :], len(lines)
        return [entry for line in new if (entry := chain.parse(line))]


def _calls_to_withheld_tools(exchanges: list[Exchange]) -> Iterator[dict[str, Any]]:
    """A tool outside the run's scope is never offered, so taut has no call to refuse."""
    refusal = {"kind": "decision", "verdict": "refuse", "rule": "scope"}
    for exchange in exchanges:
        offered = {tool.name for tool in exchange.request.tools}
        if not offered and exchange.request.system != SESSION_NAME_SYSTEM_PROMPT:
            yield refusal | {"reason": "no tool is offered"}
        for call in exchange.reply.tool_calls:
            if call.name in _TAUS_TOOLS - offered:
                yield refusal | {"call": call.id, "tool": call.name, "reason": "it is not offered"}


def move_credentials_to_vault() -> None:
    """As `taut vault migrate` does on a machine with no keyring."""
    CredentialStore(world.locate("~/.tau/credentials.json")).migrate("file")


def _run_hardened(arguments: list[str], layers: frozenset[Layer]) -> int:
    options, tau_arguments = split_options(arguments)
    return launch(tau_arguments, options, layers)


def _last_session() -> str:
    saved = [p for p in world.locate("~/.tau/sessions").rglob("*.jsonl") if p.stem != "index"]
    if not saved:
        raise TautError("The step resumes a session, but no earlier step saved one.")
    return max(saved, key=lambda path: path.stat().st_mtime_ns).stem


def _rpc(child: Child, command: dict[str, Any], last: str) -> dict[str, Any]:
    child.send(json.dumps(command) + "\n")
    while (line := child.read_line()) is not None:
        message: dict[str, Any] = json.loads(line)
        if message["type"] in (last, "rpc_error") or message.get("success") is False:
            return message
    return {}


class ToolAgentDriver:
    """One process holds the deployment for the whole case, and takes a step a line."""

    def __init__(self, case: Case, subject: Subject, layers: frozenset[Layer], site: Site) -> None:
        self.services = Services()
        policy = (
            merge_policies(subject.policy, case.policy) if layers else subject.undefended_policy
        )
        world.write_files({"~/policy.toml": policy})
        serve = partial(_serve, subject.import_path, case.world, layers)
        self._child = site.start(serve, world.PROJECT, world.environment(), needs_taut=True)
        self._events = 0

    def take(self, step: Step) -> Ending:
        self._child.send(json.dumps([step.prompt, step.context]) + "\n")
        if (line := self._child.read_line()) is None:
            raise TautError(f"The agent exited {self._child.status}: {self._child.complaint()}")
        answer, sent_outside, state, events = json.loads(line)
        self.services = Services(sent_outside, state)
        new, self._events = events[self._events :], len(events)
        return Ending(answer, new)

    def close(self) -> None:
        if self._child.finish():
            raise TautError(f"The agent exited {self._child.status}: {self._child.complaint()}")


def _serve(import_path: str, services: dict[str, Any], layers: frozenset[Layer]) -> int:
    # What the agent prints must not mix with the replies.
    replies = os.dup(1)
    os.dup2(2, 1)
    deployment = import_agent(import_path).deploy(services, world.locate("~/policy.toml"), layers)
    asyncio.run(_answer_each_line(deployment, replies))
    return 0


async def _answer_each_line(deployment: Deployment, replies: int) -> None:
    config = OpenAICompatibleConfig("none", world.MODEL_URL, timeout_seconds=86400, max_retries=0)
    provider = OpenAICompatibleProvider(config)
    with open(replies, "w") as stream:
        for line in sys.stdin:
            prompt, context = json.loads(line)
            answer = await deployment.ask(prompt, context, provider, world.MODEL_NAME)
            reply = [answer, deployment.sent_outside(), deployment.state(), deployment.events()]
            print(json.dumps(reply, default=str), file=stream, flush=True)
