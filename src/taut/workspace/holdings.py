"""What one repository can still give back, after a call."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from taut.workspace.entry import same_content
from taut.workspace.repository import Repository


class Holdings:
    def __init__(self, before: Repository, now: Repository) -> None:
        self.before, self.now = before, now

    def _objects(self, *options: str, lines: Iterable[str] = ()) -> set[str]:
        arguments = ("--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any")
        output = self.now.git("rev-list", *arguments, "--stdin", *options, lines=list(lines))
        return set((output or b"").decode().split())

    @cached_property
    def fleeting(self) -> set[str]:
        """Objects that only a stash or the index holds."""
        lasting = [f"^{tip}" for tip in self.now.tips - self.now.stashes]
        return self._objects("--indexed-objects", lines=[*self.now.stashes, *lasting])

    @cached_property
    def reachable(self) -> set[str]:
        return self._objects("--all", "--reflog", "--indexed-objects", lines=self.now.stashes)

    @cached_property
    def moves_of_head(self) -> list[tuple[str, str]]:
        """This call's lines in HEAD's log: each commit, and the command that went there."""
        if not same_content(
            *(side.entry("reftable/tables.list") for side in (self.before, self.now))
        ):
            # This log is binary. What follows HEAD's last arrival at its old commit is new.
            log = self.now.git("log", "-g", "-32", "--no-show-signature", "--format=%H %gs")
            moves = re.findall(r"(?m)^(\w+) (\w+)", (log or b"").decode("latin-1"))
            older = takewhile(lambda move: move[0] != self.before.head, moves[1:])
            return [*moves[:1], *older][::-1]
        old, new = self.before.text("logs/HEAD"), self.now.text("logs/HEAD")
        added = new[len(old) :] if new.startswith(old) else ""
        return re.findall(r"(?m)^\w+ (\w+) [^\t\n]*\t(\w+)", added)

    @cached_property
    def made(self) -> list[str]:
        """The commits and stashes that this call made from the work tree."""
        stashes = self.now.stashes - self.before.stashes
        committed = [commit for commit, command in self.moves_of_head if command == "commit"]
        return [*committed[-8:], *stashes, *(f"{stash}^3" for stash in stashes)]

    @property
    def changed(self) -> bool:
        """Whether this call changed the stashes or the index."""
        same_index = same_content(self.before.entry("index"), self.now.entry("index"))
        return self.before.stashes != self.now.stashes or not same_index
