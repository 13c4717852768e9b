"""Puts git's own autorun settings back while the command still runs.

Editors run `git status` and `git fetch` unasked, so these cannot wait for the call's end.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from taut.paths import name_of, parent, within
from taut.workspace import disk, names
from taut.workspace.approval import Approval
from taut.workspace.entry import Change, Entry, leaf, same
from taut.workspace.ledger import Ledger
from taut.workspace.reach import Spot, looks_like_git_dir
from taut.workspace.store import Held
from taut.workspace.watch import Hints, Watcher

_POINTERS = (*names.GIT_SETTINGS, "commondir", "hooks")
_FOUNDING = frozenset({"HEAD", "objects", "refs"})
_NAMES = _FOUNDING | {*_POINTERS, ".git", *names.UNASKED_HOOKS}
_TRIES = 6
_SOMETHING = Entry(0, 0, 0, 0, 0)


def explore(watcher: Watcher, folders: Iterable[str]) -> Iterator[str]:
    """Watch new folders at once, and name what is already in them."""
    pending = list(folders)
    while pending:
        folder = pending.pop()
        with suppress(OSError), disk.closing_fd(disk.open_exact(folder, os.O_DIRECTORY)) as fd:
            watcher.watch_folder(folder, disk.fd_path(fd))
            for item in list(os.scandir(fd)):
                yield (path := f"{folder}/{item.name}")
                if item.is_dir(follow_symlinks=False):
                    pending.append(path)


def candidates(ledger: Ledger, watcher: Watcher, hints: Hints, seen: Iterable[str]) -> set[str]:
    reach, found = ledger.reviewed, set[str]()
    paths = [*hints.touched, *seen]
    if hints.overflowed or watcher.blind:
        paths += [*reach.settings, *(f"{git_dir}/HEAD" for git_dir in reach.git_dirs)]
    for path in paths:
        if name_of(path) in _FOUNDING:
            inside = (*_POINTERS, *(f"hooks/{hook}" for hook in names.UNASKED_HOOKS))
            found.update(f"{parent(path)}/{name}" for name in inside)
        elif name_of(path) in _NAMES or path in reach.settings:
            found.add(path)
    return found


def _spot(ledger: Ledger, path: str) -> Spot | None:
    folder = parent(path)
    if name_of(path) in names.UNASKED_HOOKS and name_of(folder) == "hooks":
        folder = parent(folder)
    if name_of(folder) == ".git" or looks_like_git_dir(folder, _on_disk):
        return Spot("autorun", folder)
    spot = ledger.reviewed.spot(path)
    direct = path in ledger.reviewed.followed or name_of(path) == ".git"
    return spot if direct and spot and spot.kind == "autorun" else None


def _on_disk(path: str) -> Entry | None:
    return _SOMETHING if os.path.lexists(path) else None


def put_back(
    ledger: Ledger, paths: set[str], granted: Sequence[str], *, unsure: bool
) -> list[Held]:
    """The tree is left alone: the call's own review sees the result."""
    ledger.catch_up()
    store = ledger.site.store
    held: list[Held] = []
    # The command's next `git config` may land meanwhile, and its harmless setting must stay.
    for tries_left in reversed(range(_TRIES)):
        if not (changes := _refusals(ledger, paths, granted)):
            break
        latest = store.hold("autorun", changes, unsure=unsure)
        if held and held[-1].id != latest.id and len(paths) == len(held[-1].changes):
            store.withdraw(held.pop().id)
        held.append(latest)
        store.commit()
        paths = set()
        for path, wanted, found in changes:
            try:
                over = found if tries_left else None
                ledger.site.contents.write(path, wanted, over) if wanted else disk.remove(path)
            except FileExistsError:
                paths.add(path)
            except OSError:
                continue
    return held


def _refusals(ledger: Ledger, paths: set[str], granted: Iterable[str]) -> list[Change]:
    """Each as a change from what belongs there to what is there."""
    tree, found = ledger.tree, []
    known = {entry.content for path in ledger.reviewed.files if (entry := tree.before(path))}
    for path in sorted(paths):
        spot = None if within(path, *granted) or not os.path.lexists(path) else _spot(ledger, path)
        if not spot or not (after := ledger.read(path)):
            continue
        change = Change(path, leaf(tree.before(path)), after)
        # A repository that is being moved or copied whole is judged when the call ends.
        if same(change.before, after) or (not tree.before(spot.anchor) and after.content in known):
            continue
        approval = Approval(ledger, [path] if name_of(path) in names.GIT_SETTINGS else ())
        if approval.is_settings(path) and not approval.adds_settings(change):
            continue
        if path in (refused := approval.refuse({change: spot})):
            found.append(change._replace(before=refused[path]))
    return found
