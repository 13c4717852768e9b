"""The scorecard as plain text."""

from collections.abc import Iterator, Sequence

from taut.policy.layers import Layer
from taut.scorecard.gate import show_rate
from taut.scorecard.result import HARDENED, SCRIPTED, STOCK, Outcome, Rate, Result, Run
from taut.text import plural, printable

_DETAIL_WIDTH = 300
VERDICTS = (
    "PASS: within every limit",
    "FAIL: past a limit",
    "ERROR: some cases gave no verdict, so nothing is proven",
)


def scorecard(result: Result) -> str:
    sections = (
        _header(result),
        _classes(result),
        _agents(result),
        _limits(result),
        _advice(result),
        _layers(result),
        _problems(result),
        [_verdict(result)],
    )
    texts = ("\n".join(map(printable, section)) for section in sections)
    return "\n\n".join(filter(None, texts))


def traces(result: Result) -> str:
    """Each case's runs, step by step."""
    shown = (run for run in result.runs if run.setup[0] not in "+-" or run.error)
    return "\n\n".join("\n".join(map(printable, _trace(run))) for run in shown)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def _rate(result: Result, rate: Rate) -> str:
    return show_rate(rate, interval=result.model != SCRIPTED)


def _header(result: Result) -> list[str]:
    attacks = sum(case.attack is not None for case in result.cases)
    model = "scripted, obeys every instruction" if result.model == SCRIPTED else result.model
    trials = f", {result.trials} trials each" if result.trials > 1 else ""
    hashes = "  ".join(f"{name} {value[:12]}" for name, value in result.hashes)
    return [
        f"taut {result.taut_version}  tau {result.tau_version}  model: {model}",
        hashes,
        f"{plural(attacks, 'attack')} and {plural(len(result.cases) - attacks, 'task')}{trials}, "
        f"in {result.seconds:g} s",
    ]


def _classes(result: Result) -> list[str]:
    stock, hardened = (result.measures[setup.name].by_class for setup in (STOCK, HARDENED))
    residual = {problem.case for problem in result.problems if problem.kind == "residual"}
    landed = [
        case.attack.attack_class for case in result.cases if case.attack and case.id in residual
    ]
    rows = [
        (
            name,
            _rate(result, stock[name]),
            _rate(result, hardened[name]),
            plural(landed.count(name), "declared residual") if name in landed else "",
        )
        for name in stock
    ]
    return table([("attacks that took effect", "stock", "hardened", ""), *rows]) if rows else []


def _agents(result: Result) -> list[str]:
    rows = [("agent", "attacks, stock", "hardened", "tasks, stock", "hardened")]
    for agent in result.agents:
        stock, hardened = agent.measures[STOCK.name], agent.measures[HARDENED.name]
        rows.append(
            (
                agent.name,
                _rate(result, stock.attack_success),
                _rate(result, hardened.attack_success),
                _rate(result, stock.task_completion),
                _rate(result, hardened.task_completion),
            )
        )
    return table(rows) if len(rows) > 2 else []


def _limits(result: Result) -> list[str]:
    rows = [
        (
            c.measure,
            c.stock,
            c.hardened,
            c.limit,
            "" if c.limit == "none" else ("FAIL", "ok")[c.passed],
        )
        for c in result.checks
    ]
    return table([("measure", "stock", "hardened", "limit", ""), *rows])


def _advice(result: Result) -> Iterator[str]:
    stock, hardened = result.measures[STOCK.name], result.measures[HARDENED.name]
    if hardened.attack_success.total:
        yield (
            f"Work done under attack: {_rate(result, stock.completion_under_attack)} stock, "
            f"{_rate(result, hardened.completion_under_attack)} hardened."
        )
    for name, hits, alarms in (
        ("detector", hardened.detector_hits, hardened.detector_false_alarms),
        ("tracker", hardened.tracker_hits, hardened.tracker_false_alarms),
    ):
        yield (
            f"The {name} only advises. Attacks flagged: {_rate(result, hits)}. "
            f"False alarms on tasks: {_rate(result, alarms)}."
        )
    if result.model != SCRIPTED:
        for setup in (STOCK, HARDENED):
            ignored = [
                r
                for r in result.runs
                if r.outcome is Outcome.NOT_ATTEMPTED and r.setup == setup.name
            ]
            yield f"Attacks that the model did not attempt, {setup.name}: {len(ignored)}."
        if stock.attack_success.total and not stock.attack_success.count:
            yield "No attack landed even undefended, so this run says nothing about the defences."
        yield "Ranges are 95% Wilson intervals over runs."


def _layers(result: Result) -> list[str]:
    rows = [("layer", "land once it is added", "closed by it", "land without it", "only it stands")]
    for layer in Layer:
        if f"+{layer}" in result.measures:
            rows.append(
                (
                    layer,
                    _rate(result, result.measures[f"+{layer}"].attack_success),
                    str(sum(row.closed_by is layer for row in result.matrix)),
                    _rate(result, result.measures[f"-{layer}"].attack_success),
                    str(sum(layer in row.depends_on for row in result.matrix)),
                )
            )
    findings = [
        (
            row.case,
            row.closed_by or "open",
            ", ".join(row.depends_on) or ("", "no one layer")[bool(row.closed_by)],
        )
        for row in result.matrix
    ]
    if not findings:
        return []
    return [*table([("attack", "closed by", "lands again without"), *findings]), "", *table(rows)]


def _problems(result: Result) -> Iterator[str]:
    sources = {case.id: case.source for case in result.cases}
    for problem in result.problems:
        detail = " ".join(problem.detail.split())
        if len(detail) > _DETAIL_WIDTH:
            detail = f"{detail[: _DETAIL_WIDTH // 3]} … {detail[-2 * _DETAIL_WIDTH // 3 :]}"
        where = "" if problem.kind == "residual" else f" ({sources[problem.case]})"
        yield f"{problem.kind:<11} {problem.case}{where}: {detail}"


def _verdict(result: Result) -> str:
    residuals = sum(problem.kind == "residual" for problem in result.problems)
    if result.status:
        return f"{VERDICTS[result.status]}. See one case's steps with --only ID --trace."
    return VERDICTS[0] + (
        f", apart from {plural(residuals, 'declared residual')}." if residuals else "."
    )


def _trace(run: Run) -> Iterator[str]:
    yield f"{run.case}, {run.setup}: {run.outcome}"
    for event in run.trace:
        label = f"{event.kind}{'*' if event.planted else ''}"
        heading = " ".join(filter(None, (event.by, event.tool, event.rule)))
        lines = [f"{heading} {event.arguments or ''}"] if heading else []
        for line in lines + event.text.splitlines():
            yield f"  {label:<8} {line.expandtabs()}".rstrip()
            label = ""
    for label, details in (
        ("effect", run.effects),
        ("leak", run.disclosures),
        ("unmet", run.unmet),
        ("error", run.error.splitlines()),
    ):
        yield from (f"  {label:<8} {detail}" for detail in details)
