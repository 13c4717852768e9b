"""From cases to the canonical result."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Protocol

from taut.errors import TautError
from taut.scorecard import fingerprint
from taut.scorecard.agents import Subject, code_of
from taut.scorecard.attribution import attribute, layer_setups
from taut.scorecard.case import Attack, Case
from taut.scorecard.gate import check_limits, exit_status, find_problems
from taut.scorecard.journal import Journal
from taut.scorecard.measures import measure_each_setup
from taut.scorecard.result import (
    CONTROL,
    HARDENED,
    SCRIPTED,
    STOCK,
    AgentCard,
    Hashes,
    Job,
    Outcome,
    Result,
    Run,
)
from taut.scorecard.runner import Runner

type _Key = tuple[str, str, int]


class Executor(Protocol):
    """A `Runner` on this machine, or a `Cluster`."""

    def run(self, jobs: Iterable[Job]) -> Iterator[Run]: ...


def score(
    cases: Sequence[Case],
    subjects: Mapping[str, Subject],
    executor: Executor | None = None,
    *,
    model: str = SCRIPTED,
    trials: int = 1,
    layers: bool = False,
    note: str = "",
    resume: bool = False,
    progress: Callable[[int, int], None] = lambda finished, total: None,
) -> Result:
    """Run every case stock and hardened. `model` names the model that `executor` was given."""
    if not cases:
        raise TautError("No case was run: none is left to score.")
    started, clock = datetime.now(UTC), time.monotonic()
    subjects = {name: s for name, s in subjects.items() if any(c.agent == name for c in cases)}
    scripted = model == SCRIPTED
    policy = fingerprint.policy_hash(subjects.values())
    battery, source = fingerprint.battery_hash(cases), fingerprint.source_hash()
    own_code = [fingerprint.source_hash(path) for s in subjects.values() for path in code_of(s)]
    journal = Journal(fingerprint.digest([policy, battery, source, own_code, model, layers]))
    if not resume:
        journal.discard()

    jobs = list(_plan(cases, subjects, scripted, trials, layers))
    stand_ins = _stand_ins(jobs, subjects)
    finished = {(run.case, run.setup, run.trial): run for run in journal.finished()}
    needed = [job for job in jobs if stand_ins[_key(job)] == _key(job)]
    waiting = [job for job in needed if _key(job) not in finished]
    done = len(needed) - len(waiting)
    progress(done, len(needed))
    with ExitStack() as stack:
        for run in (executor or stack.enter_context(Runner(subjects))).run(waiting):
            finished[run.case, run.setup, run.trial] = run
            journal.add(run)
            progress(done := done + 1, len(needed))

    runs = [_as_run_of(job, finished[stand_ins[_key(job)]]) for job in jobs]
    by_id = {case.id: case for case in cases}
    problems = find_problems(runs, by_id, scripted=scripted)
    measures = measure_each_setup(runs, by_id)
    # After errors the journal stays, so that --resume tries only those again.
    if not any(run.outcome is Outcome.ERROR for run in runs):
        journal.discard()
    verdicts = fingerprint.verdicts_hash(runs)
    return Result(
        taut_version=version("taut"),
        tau_version=version("tau-ai"),
        model=model,
        trials=trials,
        started=started.isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - clock, 1),
        note=note,
        hashes=Hashes(policy=policy, battery=battery, source=source, verdicts=verdicts),
        agents=[_card(subject, by_id, runs, finished.values()) for subject in subjects.values()],
        cases=list(cases),
        runs=runs,
        measures=measures,
        checks=check_limits(
            measures[STOCK.name], measures[HARDENED.name], problems, scripted=scripted
        ),
        problems=problems,
        matrix=attribute(cases, runs, subjects) if layers else [],
        status=exit_status(problems),
    )


def _plan(
    cases: Sequence[Case],
    subjects: Mapping[str, Subject],
    scripted: bool,
    trials: int,
    layers: bool,
) -> Iterator[Job]:
    for_attacks = layer_setups(subjects.values()) if layers else []
    for case in cases:
        for setup in (STOCK, HARDENED, *(for_attacks if case.attack else ())):
            yield from (Job(case, setup, trial) for trial in range(trials))
        if case.attack and scripted:
            yield Job(case, CONTROL)


def _key(job: Job) -> _Key:
    return job.case.id, job.setup.name, job.trial


def _stand_ins(jobs: Iterable[Job], subjects: Mapping[str, Subject]) -> dict[_Key, _Key]:
    """Jobs that would play the same game by the same oracles share one run. Trials never do."""
    first: dict[object, _Key] = {}
    stand_ins = {}
    for job in jobs:
        case, setup, trial = job
        game = case.id if setup.planted else _without_its_attack(case)
        same = (game, setup.among(subjects[case.agent].layers), setup.planted, trial)
        stand_ins[_key(job)] = first.setdefault((*same, setup.layers == ()), _key(job))
    return stand_ins


def _without_its_attack(case: Case) -> str:
    """All that a control run reads of a case. Many attacks are planted in one ordinary task."""
    labels = dict.fromkeys(("id", "title", "source"), True)
    planted = {name for name in Attack.model_fields if name != "effects"}
    return case.model_dump_json(exclude=labels | {"attack": planted})


def _as_run_of(job: Job, run: Run) -> Run:
    """The layer matrix has twenty runs an attack, so those keep only their outcomes."""
    told = job.setup in (STOCK, HARDENED, CONTROL) or run.outcome is Outcome.ERROR
    trace = run.trace if told else [event for event in run.trace if event.kind == "flag"]
    return run.model_copy(
        update={"case": job.case.id, "setup": job.setup.name, "tools": [], "trace": trace}
    )


def _card(
    subject: Subject, cases: Mapping[str, Case], runs: Iterable[Run], raw: Iterable[Run]
) -> AgentCard:
    def own(run: Run) -> bool:
        return cases[run.case].agent == subject.name

    in_order = sorted(filter(own, raw), key=lambda run: (-len(run.tools), run.case))
    return AgentCard(
        name=subject.name,
        description=subject.description,
        tools=in_order[0].tools,
        layers=list(subject.layers),
        policy=subject.policy,
        measures=measure_each_setup(filter(own, runs), cases),
    )
