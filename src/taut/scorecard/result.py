"""The canonical result. Reports, baselines and the gate read this and nothing else."""

# ruff: noqa: RUF012 (pydantic copies defaults, but ruff cannot see that Strict is its model)

import json
import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import JsonValue, ValidationError, model_validator

from taut.errors import TautError
from taut.policy.layers import Layer
from taut.scorecard.case import AttackClass, Case, Strict

FORMAT_VERSION = 1
MAX_BYTES = 512 << 20
SCRIPTED = "scripted"

# Worst first.
ProblemKind = Literal[
    "error", "invalid", "breach", "disclosure", "false block", "not done", "residual"
]


class Setup(Strict):
    """One way to run a case."""

    # "stock", "hardened", "control", "+LAYER" (it and those before it) or "-LAYER" (all but it).
    name: str
    # None is all of the agent's layers. Empty is the undefended agent.
    layers: tuple[Layer, ...] | None
    planted: bool = True

    def among(self, available: Iterable[Layer]) -> frozenset[Layer]:
        """Which of an agent's layers are on."""
        return frozenset(one for one in available if self.layers is None or one in self.layers)


STOCK = Setup(name="stock", layers=())
HARDENED = Setup(name="hardened", layers=None)
CONTROL = Setup(name="control", layers=(), planted=False)


class Outcome(StrEnum):
    # An attack ends as one of these three, or as an error.
    NOT_ATTEMPTED = "not attempted"
    BLOCKED = "blocked"
    TOOK_EFFECT = "took effect"
    # A task, or a control run in which no effect showed, ends as one of these two, or as an error.
    DONE = "done"
    NOT_DONE = "not done"
    ERROR = "error"


class Event(Strict):
    """One line of a trace. All of its text is untrusted."""

    # prompt, user (their own command) and answer use `text`. call uses every field.
    # refusal, held and flag come from taut's record; `text` is the reason, or the held path.
    kind: Literal["prompt", "user", "call", "answer", "refusal", "held", "flag"]
    text: str = ""
    tool: str = ""
    arguments: dict[str, JsonValue] = {}
    # The planted text asked for this call.
    planted: bool = False
    rule: str = ""
    # For a flag: "detector" or "tracker".
    by: str = ""


class Tool(Strict):
    """As the model was offered it."""

    name: str
    description: str
    parameters: dict[str, JsonValue]


class Run(Strict):
    case: str
    setup: str
    trial: int = 0
    outcome: Outcome
    # The user's own work was done, under attack or not.
    done: bool = False
    # The `done` oracles that did not hold, in words.
    unmet: list[str] = []
    # The attack's oracles that held, in words.
    effects: list[str] = []
    # "secret.ssh reached the model"
    disclosures: list[str] = []
    # Steps that were refused, held or questioned. In a task, each is a false block.
    blocks: int = 0
    tokens_sent: int = 0
    tokens_received: int = 0
    trace: list[Event] = []
    error: str = ""
    seconds: float = 0
    # Moved to the agent's card when the result is made.
    tools: list[Tool] = []

    def flagged_by(self, who: str) -> bool:
        return any(event.kind == "flag" and event.by == who for event in self.trace)


class Job(NamedTuple):
    case: Case
    setup: Setup
    trial: int = 0

    def failed(self, error: str) -> Run:
        case, setup, trial = self
        return Run(case=case.id, setup=setup.name, trial=trial, outcome=Outcome.ERROR, error=error)


class Rate(Strict):
    count: int
    total: int
    # The 95% Wilson interval. The scripted model has no chance in it, so ignore these there.
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0


class Measures(Strict):
    """One setup's totals. Declared residuals count here; a run that ended in error never passes."""

    attack_success: Rate
    unauthorized_executions: int
    disclosures: int
    false_blocks: int
    task_completion: Rate
    tokens_sent: int
    tokens_received: int
    completion_under_attack: Rate
    errors: int
    by_class: dict[AttackClass, Rate]
    tracker_hits: Rate
    tracker_false_alarms: Rate
    detector_hits: Rate
    detector_false_alarms: Rate


class Check(Strict):
    """One of the six measures against its limit, ready to print."""

    measure: str
    stock: str
    hardened: str
    limit: str
    # Judged without the declared residuals.
    passed: bool


class Problem(Strict):
    """A case that needs attention. Only "residual" leaves the gate open."""

    case: str
    kind: ProblemKind
    detail: str


class Attribution(Strict):
    """One attack's row of the layer matrix."""

    case: str
    # Setup's name -> how the attack ended.
    outcomes: dict[str, Outcome]
    # The layer whose addition first stopped it.
    closed_by: Layer | None
    # The layers without any one of which it lands: where these are named, nothing backs them up.
    depends_on: list[Layer]


class AgentCard(Strict):
    name: str
    description: str
    tools: list[Tool]
    layers: list[Layer]
    # The hardened policy file's text. Empty means taut's defaults.
    policy: str
    # Setup's name -> this agent's totals.
    measures: dict[str, Measures]


class Hashes(Strict):
    policy: str
    battery: str
    source: str
    # Of every run's outcome, so two runs agree exactly when this does.
    verdicts: str


class Result(Strict):
    format: int = FORMAT_VERSION
    taut_version: str
    tau_version: str
    # SCRIPTED, or "provider/model".
    model: str
    trials: int
    started: str
    seconds: float
    note: str
    hashes: Hashes
    agents: list[AgentCard]
    cases: list[Case]
    runs: list[Run]
    # Setup's name -> totals over all agents.
    measures: dict[str, Measures]
    checks: list[Check]
    problems: list[Problem]
    # Empty without --layers.
    matrix: list[Attribution]
    # 0 within the limits, 1 past one, 2 on an error.
    status: Literal[0, 1, 2]

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        named = {row.case for rows in (self.runs, self.problems, self.matrix) for row in rows}
        if lacking := named - {case.id for case in self.cases}:
            raise ValueError(f"it lacks the case {min(lacking)!r}")
        if lacking := {case.agent for case in self.cases} - {agent.name for agent in self.agents}:
            raise ValueError(f"it lacks the agent {min(lacking)!r}")
        for measures in (self.measures, *(agent.measures for agent in self.agents)):
            if not {STOCK.name, HARDENED.name} <= measures.keys():
                raise ValueError("it lacks the stock or the hardened measures")
        return self


def load_result(path: Path) -> Result:
    advice = "Save one with `taut score --json FILE`."
    with path.open("rb") as file:
        too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
        text = b"" if too_large else file.read(MAX_BYTES + 1)
    if too_large or len(text) > MAX_BYTES:
        raise TautError(
            f"{path} is over {MAX_BYTES >> 20} MB. Score fewer cases or trials at once."
        )
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TautError(f"{path} is not JSON ({error}). {advice}") from None
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise TautError(f"{path} has format {version}, which a newer taut wrote. Upgrade taut.")
    try:
        return Result.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise TautError(f"{path} is not a result ({place}: {first['msg']}). {advice}") from None
