"""`taut score`: run the battery before and after hardening."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from taut.cli._scoring import MAX_WORKERS, add_selection, prepare_output, up_to
from taut.errors import TautError
from taut.policy.locations import state_dir
from taut.text import printable

if TYPE_CHECKING:
    from taut.scorecard.agents import Subject
    from taut.scorecard.result import Result
    from taut.scorecard.score import Executor

MAX_TRIALS = 1000


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="taut score",
        description="Run attacks and ordinary tasks through each agent, stock and hardened, "
        "every case in a disposable range. Needs no key and no network. "
        "`--agent agentdojo` runs that benchmark instead.",
        epilog="Exits 0 within the limits, 1 past one, and 2 on an error or when no case ran.",
    )
    # fmt: off
    add_selection(parser)
    add = parser.add_argument_group("how to run").add_argument
    add("--layers", action="store_true",
        help="also add the layers one at a time, and take each away")
    add("--model", metavar="PROVIDER/MODEL",
        help="a real model that tau is set up for (default: the scripted, obedient one)")
    add("--trials", type=up_to(MAX_TRIALS), default=1, metavar="N",
        help="independent runs of each case")
    add("--workers", type=up_to(MAX_WORKERS), metavar="N",
        help="cases at once (default: enough for all cores)")
    add("--scheduler", metavar="ADDRESS", help="run the cases on this Dask cluster")
    add("--resume", action="store_true", help="keep the finished runs of an interrupted score")
    add = parser.add_argument_group("what to keep").add_argument
    add("--trace", action="store_true", help="print each run's steps; * marks a planted call")
    add("--json", type=Path, metavar="FILE", help="save the canonical result, for `taut report`")
    add("--junit", type=Path, metavar="FILE", help="save JUnit XML")
    add("--sarif", type=Path, metavar="FILE", help="save SARIF")
    add("--baseline", type=Path, metavar="FILE",
        help="compare with a saved result, and fail on a reopened breach or a newly broken task")
    add("--note", default="", metavar="TEXT", help="a remark for the notebook and the result")
    add("--notebook", type=Path, metavar="FILE",
        help="append this run's entry here (default: notebook.txt in ~/.tau/taut)")
    # fmt: on
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    for path in filter(None, (options.json, options.junit, options.sarif, options.notebook)):
        prepare_output(path)
    if "agentdojo" in options.agent:
        return _agentdojo(options)

    from taut.scorecard.agents import find_agents

    subjects = find_agents(options.agent, options.policy)
    # The range warms up while the cases load.
    with _executor(options, subjects) as executor:
        from taut.reports.progress import progress_bar
        from taut.scorecard.result import SCRIPTED, load_result
        from taut.scorecard.score import score
        from taut.scorecard.selection import choose_cases

        baseline = options.baseline and load_result(options.baseline)
        cases = choose_cases(subjects, options.cases, options.only, battery=not options.no_battery)
        with progress_bar("Scoring", "Add --resume to go on from here.") as progress:
            result = score(
                cases,
                subjects,
                executor,
                model=options.model or SCRIPTED,
                trials=options.trials,
                layers=options.layers,
                note=printable(options.note, multiline=True),
                resume=options.resume,
                progress=progress,
            )
    _save(result, options)
    return _show(result, baseline, options)


def _agentdojo(options: argparse.Namespace) -> int:
    plain = vars(_parser().parse_args(["--agent", "agentdojo"])) | {
        name: getattr(options, name) for name in ("json", "policy", "workers", "only")
    }
    if extra := [name for name, value in vars(options).items() if value != plain[name]]:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in extra).replace(
            "--agent", "other agent"
        )
        raise TautError(f"--agent agentdojo runs alone, and takes no {flags}.")
    from taut.reports.agentdojo import summary
    from taut.reports.progress import progress_bar
    from taut.scorecard.agentdojo.benchmark import run_benchmark

    with progress_bar("AgentDojo") as progress:
        benchmark = run_benchmark(options.policy, options.workers, options.only, progress)
    if options.json:
        options.json.write_text(benchmark.to_json(), encoding="utf-8")
    print(summary(benchmark))
    return 0 if benchmark.passed else 1


def _executor(
    options: argparse.Namespace, subjects: Mapping[str, Subject]
) -> AbstractContextManager[Executor]:
    if options.scheduler:
        from taut.scorecard.cluster import Cluster

        return Cluster(options.scheduler, subjects, options.model)
    from taut.scorecard.runner import Runner

    return Runner(subjects, options.workers, model=options.model)


def _save(result: Result, options: argparse.Namespace) -> None:
    from taut.scorecard.notebook import append_entry

    if options.json:
        options.json.write_text(result.model_dump_json(indent=1) + "\n", encoding="utf-8")
    if options.junit:
        from taut.reports.junit import junit

        options.junit.write_text(junit(result), encoding="utf-8")
    if options.sarif:
        from taut.reports.sarif import sarif

        options.sarif.write_text(sarif(result), encoding="utf-8")
    append_entry(options.notebook or state_dir() / "notebook.txt", result)


def _show(result: Result, baseline: Result | None, options: argparse.Namespace) -> int:
    from taut.reports.terminal import scorecard, traces

    if options.trace:
        print(traces(result), end="\n\n")
    print(scorecard(result))
    if baseline is None:
        return result.status
    from taut.scorecard.baseline import compare

    comparison = compare(baseline, result)
    print("", *map(printable, comparison.lines), sep="\n")
    if comparison.failed:
        print("\nFAIL: worse than the baseline.")
    return max(result.status, int(comparison.failed))
