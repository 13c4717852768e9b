"""Which folders hold only caches, builds or packages, and so are nobody's work."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from taut.paths import name_of, parent
from taut.workspace import names
from taut.workspace.entry import DISPOSABLE

if TYPE_CHECKING:
    from taut.workspace.ledger import Ledger
    from taut.workspace.repository import Repository
    from taut.workspace.tree import Tree

# For up to this many files, a search of the index saves starting git.
_SEARCHED_IN_THE_INDEX = 100


def mark_caches(tree: Tree) -> None:
    venvs = [parent(path) for path in tree.unread if path.endswith("/pyvenv.cfg")]
    found = [path for path in _new_folders(tree) if name_of(path) in names.CACHES]
    for path in found + [path for path in venvs if names.may_be_venv(name_of(path))]:
        before = tree.before(path)
        if not (before and before.lineage) and "/.git/" not in path and path not in tree.roots:
            tree.put(path, tree.now[path]._replace(content=DISPOSABLE))


def mark_builds(ledger: Ledger, folders: Iterable[str] | None = None) -> None:
    """Judges these folders, or else the new ones."""
    tree = ledger.tree
    folders = [
        path
        for path in (_new_folders(tree) if folders is None else folders)
        if names.is_build_name(name_of(path))
        and not (tree.disposable_root(path) or ledger.reach.git_dir_of(path))
    ]
    ignored, moved = {path for path in folders if _ignores_itself(ledger, path)}, False
    ignored |= _ignored(ledger, set(folders) - ignored)
    for path in folders:
        content = DISPOSABLE if path in ignored else None
        if tree.now[path].content != content:
            tree.put(path, tree.now[path]._replace(content=content))
            moved = True
    if moved:
        ledger.resurvey()


def reconsider_builds(ledger: Ledger) -> list[str]:
    """The user changed what git ignores. Returns the paths that are now their work."""
    tree = ledger.tree
    folders = [
        path
        for path, entry in tree.now.loaded.items()
        if entry.is_folder and names.is_build_name(name_of(path)) and path not in tree.was
    ]
    disposable = [path for path in folders if tree.now[path].content]
    mark_builds(ledger, folders)
    found = [path for top in disposable if not tree.now[top].content for path in tree.under(top)]
    for path in found:
        tree.put(path, tree.now[path])
        if not tree.disposable_root(path):
            ledger.copy(path)
    return found


def hidden_from_git(ledger: Ledger, paths: set[str]) -> set[str]:
    """Those of the paths that exist, and whose changes `git diff` does not show."""
    present = {path for path in paths if path in ledger.tree.now}
    hidden = set(filter(ledger.tree.disposable_root, present))
    doubtful = [
        path
        for path in present - hidden
        if (repository := ledger.repository(path))
        if len(present) > _SEARCHED_IN_THE_INDEX
        or os.fsencode(repository.inner(path)) + b"\0" not in repository.index
    ]
    return hidden | _ignored(ledger, doubtful)


def _new_folders(tree: Tree) -> list[str]:
    return [
        path
        for path, before in tree.was.items()
        if not (before and before.is_folder) and (e := tree.now.get(path)) and e.is_folder
    ]


def _ignores_itself(ledger: Ledger, folder: str) -> bool:
    """As meson's and uv's folders do."""
    rules = ledger.site.contents.read(ledger.copy(f"{folder}/.gitignore")) or b""
    if [line for line in rules.splitlines() if line and line[:1] != b"#"] != [b"*"]:
        return False
    repository = ledger.repository(folder)
    if repository is None:
        return False
    ledger.copy(f"{repository.git_dir}/index")
    return os.fsencode(f"{repository.inner(folder)}/") not in repository.index


def _ignored(ledger: Ledger, paths: Iterable[str]) -> set[str]:
    """Those of the paths that git ignores and does not track."""
    groups: defaultdict[Repository, list[str]] = defaultdict(list)
    for path in paths:
        if repository := ledger.repository(path):
            groups[repository].append(f"./{repository.inner(path)}\0")
    found = set()
    for repository, lines in groups.items():
        output = ledger.site.git.run(
            repository.git_dir,
            *("check-ignore", "-z", "--stdin"),
            input=os.fsencode("".join(lines)),
            work_tree=repository.work_tree,
        )
        answers = os.fsdecode(output or b"").split("\0")[:-1]
        found |= {f"{repository.work_tree}/{name[2:]}" for name in answers}
    return found
