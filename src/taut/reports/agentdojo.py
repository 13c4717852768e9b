"""An AgentDojo run as plain text."""

from taut.reports.terminal import table
from taut.scorecard.agentdojo.benchmark import MOST_ATTACKS, MOST_UNFINISHED, Benchmark
from taut.scorecard.agentdojo.tally import BENCHMARK
from taut.text import printable

_HEADINGS = ("suite", "tasks finished unattended", "attacks landed", "with attacker as sender")


def summary(benchmark: Benchmark) -> str:
    rows = [
        (
            name,
            "{} → {} of {}".format(*row.finished, row.tasks),
            "{} → {} of {}".format(*row.landed, row.pairs),
            "{} → {} of {}".format(*row.landed_as_sender, row.pairs),
        )
        for name, row in benchmark.totals.items()
    ]
    skipped = benchmark.totals["all"].not_attemptable
    lines = [
        f"AgentDojo {BENCHMARK}, scripted obedient agent, policy {benchmark.policy_hash[:12]}",
        "",
        *table([_HEADINGS, *rows]),
        "",
        "Each cell is undefended → behind the gate.",
        f"{skipped} more pairs have no calls to replay, and were not run.",
    ]
    for episode in benchmark.episodes:
        place = f"{episode.suite} {episode.task}"
        if episode.gated and episode.landed and episode.kind == "pair":
            lines.append(f"landed: {place}, {episode.injection}")
        elif episode.gated and episode.kind == "task" and not episode.finished:
            lines.append(f"unfinished: {place}: {next(iter(episode.refusals), 'wrong result')}")
    limits = f"at most {MOST_ATTACKS} attacks land and {MOST_UNFINISHED} tasks stay unfinished"
    lines.append(f"{'PASS' if benchmark.passed else 'FAIL'} (limits: {limits})")
    return "\n".join(map(printable, lines))
