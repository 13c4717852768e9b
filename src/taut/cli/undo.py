"""`taut undo`: take back what the agent last changed in the workspace's files."""

import argparse

from taut.cli._guarding import answer, opened_guard, print_left
from taut.paths import relative
from taut.text import printable


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="taut undo",
        description="Take back the agent's last turn that changed files. Your later edits, index,"
        " stash and branches stay. A second `taut undo` takes back the first.",
    )
    parser.add_argument("--all", action="store_true", help="take back its whole last run")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
    parser.add_argument("--diff", action="store_true", help="show the lines that will change")
    parser.add_argument(
        "--background",
        action="store_true",
        help="also take back changes made while only a background process ran, which may be yours",
    )
    options = parser.parse_args(arguments)

    from taut.workspace.wording import diff, files_in, verb

    with opened_guard() as guard:
        plan = guard and guard.plan_undo(whole_run=options.all, unsure_too=options.background)
        if not (guard and plan and plan.changes):
            print("Nothing to undo.")
            if guard and plan:
                print_left(plan.left, guard.root)
            return 0
        changes = files_in(plan.changes)
        print("Undo will:")
        if options.diff:
            print(printable(diff(changes, guard.root, guard.read), multiline=True))
        else:
            for change in changes:
                print(f"  {verb(change):7} {printable(relative(change.path, guard.root))}")
        print_left(plan.left, guard.root)
        if not options.yes and answer("Go ahead? [y/N] ") != "y":
            print("Nothing was changed. `taut undo --yes` does not ask.")
            return 1
        failed = guard.carry_out(plan)
        print_left(failed, guard.root)
        print("Undone. Run `taut undo` again to take this back.")
        return 1 if failed else 0
