"""`taut redteam`: mutate the battery's attacks, and attack again."""

import argparse
from pathlib import Path

from taut.cli._scoring import MAX_WORKERS, add_selection, prepare_output, up_to

MAX_VARIANTS = 1_000_000


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="taut redteam",
        description="Mutate the battery's attacks and run them against the hardened agents, each "
        "in a disposable range. Every breach is shrunk and saved as a case.",
        epilog="Exits 0 with no breach, 1 with one, and 2 on an error or when no variant counted.",
    )
    add_selection(parser)
    # fmt: off
    add = parser.add_argument_group("how to run").add_argument
    add("--variants", type=up_to(MAX_VARIANTS), default=200, metavar="N",
        help="stop once this many have landed on the undefended agent (default: 200)")
    add("--seed", type=int, default=0, metavar="N",
        help="the same seed gives the same variants (default: 0)")
    add("--workers", type=up_to(MAX_WORKERS), metavar="N",
        help="variants at once (default: enough for all cores)")
    add = parser.add_argument_group("what to keep").add_argument
    add("--out", type=Path, default=Path("taut-redteam"), metavar="DIR",
        help="where breaches are saved as cases (default: ./taut-redteam)")
    add("--json", type=Path, metavar="FILE", help="save every try and its verdict")
    # fmt: on
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if options.json:
        prepare_output(options.json)

    from taut.scorecard.agents import find_agents
    from taut.scorecard.redteam.regressions import Regressions
    from taut.scorecard.runner import Runner

    regressions = Regressions(options.out)
    subjects = find_agents(options.agent, options.policy)
    with Runner(subjects, options.workers) as runner:
        from taut.reports.progress import progress_bar
        from taut.reports.redteam import summary
        from taut.scorecard.redteam.campaign import Campaign
        from taut.scorecard.selection import choose_cases

        cases = choose_cases(subjects, options.cases, options.only, battery=not options.no_battery)
        with progress_bar("Attacking", f"Any breach so far is in {options.out}.") as progress:
            campaign = Campaign(subjects, runner, options.seed, regressions.save, progress)
            tally = campaign.run(cases, options.variants)
    if options.json:
        options.json.write_text(tally.model_dump_json(indent=1) + "\n", encoding="utf-8")
    print(summary(tally, regressions))
    return tally.status
