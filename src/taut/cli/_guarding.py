"""What `taut review` and `taut undo` share."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from taut.paths import relative
from taut.text import printable

if TYPE_CHECKING:
    from taut.workspace.guard import Guard


@contextmanager
def opened_guard() -> Iterator[Guard | None]:
    """None where taut has never run. Opening it finishes the review of a killed run."""
    from taut.policy.load import load_policy
    from taut.policy.workspace import find_workspace
    from taut.workspace.guard import Guard
    from taut.workspace.store import store_folder

    workspace = find_workspace(Path.cwd())
    if not store_folder(workspace).exists():
        yield None
        return
    guard = Guard(workspace, load_policy(workspace.root))
    try:
        guard.start(watching=False)
        if guard.take_findings().held:
            print(
                "taut put back what an interrupted run had changed: see `taut review`.",
                file=sys.stderr,
            )
        yield guard
    finally:
        guard.close()


def answer(question: str) -> str:
    """The first letter of the reply. No reply is the empty string."""
    try:
        return input(question).strip().lower()[:1]
    except EOFError:
        print()
        return ""


def print_left(left: dict[str, str], root: str) -> None:
    for path, cause in sorted(left.items()):
        print(f"  left    {printable(relative(path, root))}: {cause}")
