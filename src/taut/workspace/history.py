"""Which versions of a file the user's own commits hold.

A version counts if a commit introduced it that is reachable from a ref that the user set, and that
no jail made or fetched. The list of jails' commits is shared by all projects, so it also holds in
clones, and after the user has moved or built on such a commit.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from taut.paths import name_of, parent, relative
from taut.policy.locations import state_dir
from taut.workspace.entry import Change, Entry
from taut.workspace.ledger import Ledger
from taut.workspace.repository import Repository, holds_refs
from taut.workspace.site import Site
from taut.workspace.store import open_database

_SCHEMA = "CREATE TABLE commits (id, place BLOB, PRIMARY KEY (id, place)) WITHOUT ROWID;"
# One file in `diff-tree --raw -z -c`: its modes, then its objects, then its status and its path.
_RAW = re.compile(r":+(?:\d{6} )*(\d{6}) (?:[0-9a-f]{40,} )*([0-9a-f]{40,}) [A-Z]+\0([^\0]+)\0")


class Version(NamedTuple):
    mode: int
    # All zeros where the commit deleted the file.
    blob: str


def versions_in(
    repository: Repository, commits: list[str], paths: list[str]
) -> dict[str, list[Version]]:
    """What these commits made of these paths (of every path, if none is given), in order."""
    arguments = ("diff-tree", "--stdin", "-r", "-c", "--root", "--raw", "-z", "--no-renames")
    output = commits and repository.git(*arguments, "--", *_literal(paths), lines=commits)
    found: dict[str, list[Version]] = {}
    for mode, blob, path in _RAW.findall(os.fsdecode(output or b"")):
        found.setdefault(path, []).append(Version(int(mode, 8), blob))
    return found


def _literal(paths: Iterable[str]) -> list[str]:
    return [f":(top,literal){path}" for path in paths]


def commits(repository: Repository, tips: Iterable[str], *options: str) -> list[str] | None:
    output = repository.git("rev-list", "--ignore-missing", "--stdin", *options, lines=list(tips))
    return None if output is None else output.decode().split()


def jail_made(repository: Repository, candidates: Iterable[str]) -> set[str]:
    path = state_dir() / "jail-commits.db"
    if not path.exists():
        return set()
    with closing(open_database(path, _SCHEMA)) as database:
        query = "SELECT 1 FROM commits WHERE id = ? AND place IN (x'', ?)"
        place = os.fsencode(repository.common_dir)
        return {name for name in candidates if database.execute(query, (name, place)).fetchone()}


def moved_refs(ledger: Ledger, changes: list[Change]) -> list[tuple[Repository, Repository | None]]:
    """Each repository whose refs changed: as it is, and as it was."""
    return [
        (
            ledger.repository_at(git_dir, before=False),
            ledger.repository_at(git_dir, before=True)
            if git_dir in ledger.reviewed.git_dirs
            else None,
        )
        for git_dir, inside in ledger.reach.by_git_dir(changes).items()
        if any(holds_refs(relative(change.path, git_dir)) for change in inside)
        and not ledger.tree.disposable_root(git_dir)
    ]


class History:
    def __init__(self, site: Site) -> None:
        self._site = site

    def _topic(self, repository: Repository) -> str:
        return f"tips {os.fsencode(repository.common_dir)!r}"

    def note_users_refs(self, now: Repository, before: Repository | None) -> None:
        for tip in now.tips - (before.tips if before else set()):
            self._site.store.set_note(self._topic(now), tip, True)

    def dropped_tips(self, now: Repository, before: Repository) -> set[str]:
        """Where the user had left a branch, tag or stash that no ref names any more."""
        fetched = {tip for name, tip in before.refs.items() if name.startswith("refs/remotes/")}
        gone = before.tips - now.tips - fetched
        return {tip for tip in gone if self._site.store.note(self._topic(now), tip)}

    def note_jails_refs(self, now: Repository, before: Repository | None) -> list[str]:
        """Returns the commits that a jail made or fetched, newest first."""
        old = before.tips if before else set()
        if not now.tips - old:
            return []
        old = old | self._site.store.notes(self._topic(now)).keys()
        if not (new := now.tips - old):
            return []
        made = commits(now, [*new, *(f"^{tip}" for tip in old)])
        # In a jail's own clone every commit is new, the user's too, so the mark holds only there.
        folder = self._site.tree.before(now.common_dir)
        place = b"" if folder and folder.lineage else os.fsencode(now.common_dir)
        with closing(open_database(state_dir() / "jail-commits.db", _SCHEMA)) as database, database:
            rows = ((name, place) for name in (new if made is None else made))
            database.executemany("INSERT OR IGNORE INTO commits VALUES (?, ?)", rows)
        return made or []

    def versions(self, repository: Repository, paths: list[str]) -> dict[str, list[Version]]:
        """The user's versions of each path in the work tree, newest first."""
        tips = self._site.store.notes(self._topic(repository))
        if not tips or not self.is_genuine(repository):
            return {}
        touching = commits(repository, tips, "--full-history", "--", *_literal(paths)) or []
        made = jail_made(repository, touching)
        return versions_in(repository, [name for name in touching if name not in made], paths)

    def never_had(self, repository: Repository, path: str) -> bool:
        """Whether HEAD grew from the user's history, and never held the path."""
        head = [repository.head or ""]
        if commits(repository, head, "-1", "--full-history", "--", *_literal([path])) != []:
            return False
        origins = commits(repository, head, "--max-parents=0") or []
        return bool(set(origins) - jail_made(repository, origins))

    def is_genuine(self, repository: Repository) -> bool:
        """git trusts an object's name, so a forged one could rewrite a user's commit."""
        tree, store = self._site.tree, self._site.store
        for path in tree.under(f"{repository.common_dir}/objects"):
            entry = tree.now[path]
            if entry.is_file and not entry.vouched:
                twin = tree.now.get(path.removesuffix(".pack") + ".idx")
                if path.endswith(".idx"):
                    twin = tree.now.get(path.removesuffix(".idx") + ".pack")
                state = f"{entry.content} {twin and twin.content}"[::2]
                if store.note("genuine", path) != state:
                    if not self._matches_its_name(repository, path, entry):
                        return False
                    store.set_note("genuine", path, state)
        return True

    def _matches_its_name(self, repository: Repository, path: str, entry: Entry) -> bool:
        if path.endswith((".idx", ".pack")):
            pair = [path.rpartition(".")[0] + suffix for suffix in (".idx", ".pack")]
            index, pack = map(self._site.tree.now.get, pair)
            if not (index and pack) or (entry is index and not pack.vouched):
                return True  # git does not use half a pair, and one check covers both.
            return repository.git("verify-pack", pair[0]) is not None
        name = name_of(parent(path)) + name_of(path)
        if not re.fullmatch(r"[0-9a-f]{40,}", name):
            return True
        with self._site.contents.mapped(entry) as stored:
            hasher, inflater, data = (
                hashlib.new(repository.algorithm),
                zlib.decompressobj(),
                stored[:],
            )
        try:
            while data:
                hasher.update(inflater.decompress(data, 1 << 20))
                data = inflater.unconsumed_tail
            hasher.update(inflater.flush())
        except zlib.error:
            return False
        return hasher.hexdigest() == name
