"""`taut review`: apply or drop the changes that the workspace guard held."""

from __future__ import annotations

import argparse
import sys
import time
from typing import TYPE_CHECKING

from taut.cli._guarding import answer, opened_guard, print_left
from taut.errors import TautError
from taut.text import printable

if TYPE_CHECKING:
    from taut.workspace.guard import Guard
    from taut.workspace.store import Held


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="taut review",
        description="Show the changes that taut held, with their diffs."
        " In a terminal it asks about each.",
    )
    action = parser.add_mutually_exclusive_group()
    numbers = {"nargs": "*", "type": int, "metavar": "ID"}
    action.add_argument("--list", action="store_true", help="show them and ask nothing")
    action.add_argument("--apply", **numbers, help="make these changes, or all that wait")  # type: ignore[arg-type]
    action.add_argument("--drop", **numbers, help="refuse these changes, or all that wait")  # type: ignore[arg-type]
    action.add_argument(
        "--dropped", action="store_true", help="show refused ones; --apply takes them too"
    )
    parser.add_argument(
        "--force", action="store_true", help="apply over later edits, which `taut undo` brings back"
    )
    options = parser.parse_args(arguments)
    with opened_guard() as guard:
        waiting = guard.held("dropped" if options.dropped else "waiting") if guard else []
        wanted = options.apply or options.drop
        if wanted:
            known = {
                held.id: held for held in (*waiting, *(guard.held("dropped") if guard else ()))
            }
            if unknown := [number for number in wanted if number not in known]:
                raise TautError(
                    f"No held change is numbered {unknown[0]}. `taut review` lists them."
                )
            waiting = [known[number] for number in dict.fromkeys(wanted)]
        if guard is None or not waiting:
            print("No change was dropped." if options.dropped else "No held changes.")
            return 0
        if options.apply is not None:
            return max(_apply(guard, held, options.force) for held in waiting)
        if options.drop is not None:
            return max(_drop(guard, held) for held in waiting)
        return _show(
            guard,
            waiting,
            sys.stdin.isatty() and not (options.list or options.dropped),
            options.force,
        )


def _show(guard: Guard, items: list[Held], asking: bool, force: bool) -> int:
    from taut.workspace.wording import KINDS, diff

    status = 0
    for held in items:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(held.time))
        print(f"Held change {held.id} ({held.kind}, {when}) {KINDS[held.kind]}.")
        if held.unsure:
            print("It was made while a background process was alive, so it may be your own.")
        print(printable(diff(held.changes, guard.root, guard.read), multiline=True), end="\n\n")
        reply = answer("[a]pply, [d]rop, or leave it for later? [a/d/L] ") if asking else ""
        if reply in ("a", "y"):
            status |= _apply(guard, held, force)
        elif reply in ("d", "n"):
            _drop(guard, held)
    if not asking:
        print(
            "`taut review --apply [ID...]` makes them; `taut review --drop [ID...]` refuses them."
        )
    return status


def _apply(guard: Guard, held: Held, force: bool) -> int:
    if left := guard.accept(held, force=force):
        print(f"Held change {held.id} was not applied:")
        print_left(left, guard.root)
        if not force:
            print(
                f"`taut review --apply {held.id} --force` replaces later edits;"
                " `taut undo` brings them back."
            )
        return 1
    _record(held, "applied")
    print(f"Applied held change {held.id}. `taut undo` takes it back.")
    return 0


def _drop(guard: Guard, held: Held) -> int:
    guard.drop(held)
    _record(held, "dropped")
    print(f"Dropped held change {held.id}.")
    return 0


def _record(held: Held, outcome: str) -> None:
    from taut.audit.record import Record

    Record().write("reviewed", id=held.id, category=held.kind, outcome=outcome)
