"""Writes kept versions back to the disk."""

import errno
import stat
from collections.abc import Mapping

from taut.paths import ancestors, within
from taut.workspace import disk
from taut.workspace.entry import USERS, Change, Entry, leaf
from taut.workspace.ledger import Ledger

_SPOILED = "it was changed again at once"


def closure(ledger: Ledger, wanted: Mapping[str, Entry | None]) -> list[Change]:
    """What writing these versions takes: each as a change from the wanted entry to the disk's.

    That includes the folders above them, and whatever stands in their way, which is copied.
    """
    tree, plan = ledger.tree, dict(wanted)
    for path, entry in wanted.items():
        if entry is None:
            continue
        for folder in ancestors(path):
            present = tree.now.get(folder)
            if (present and present.is_folder) or not within(folder, *tree.roots):
                break
            before = plan.get(folder) or tree.before(folder)
            fresh = Entry(0o40755, 0, 0, 0, 0, None, USERS)
            plan[folder] = before if before and before.is_folder else fresh
        if not entry.is_folder:
            plan |= dict.fromkeys(set(tree.under(path)) - {path})
    for path in plan:
        ledger.copy(path, needed=True)
    return [Change(path, plan[path], tree.now.get(path)) for path in sorted(plan)]


def write(ledger: Ledger, versions: Mapping[str, Entry | None]) -> dict[str, str]:
    """Put these versions on disk. Returns the paths that failed, each with the cause."""
    tree, contents, failed = ledger.tree, ledger.site.contents, {}
    paths = sorted(versions)
    for path in paths:
        if (entry := versions[path]) and not contents.has(entry):
            failed[path] = "there is no copy of it"
    for path in reversed(paths):
        entry, present = versions[path], tree.now.get(path)
        gone = present and (entry is None or entry.is_folder != present.is_folder)
        if gone and path not in failed:
            try:
                _clear(path, needed=entry is not None)
            except OSError as error:
                failed[path] = error.strerror or str(error)
            tree.look(path)
            if leaf(tree.now.get(path)):
                failed.setdefault(path, _SPOILED)
    for path in paths:
        if (entry := versions[path]) and path not in failed:
            try:
                contents.write(path, entry)
            except OSError as error:
                failed[path] = error.strerror or str(error)
            tree.look(path)
            written = tree.now.get(path)
            if not written or stat.S_IFMT(written.mode) != stat.S_IFMT(entry.mode):
                failed.setdefault(path, _SPOILED)
            elif path not in failed:
                tree.unread.discard(path)
                tree.put(path, entry._replace(inode=written.inode, stamp=0, mode=written.mode))
    ledger.rewritten(paths)
    return failed


def _clear(path: str, *, needed: bool) -> None:
    """A folder that has been filled since stays, unless its place is needed."""
    try:
        disk.remove(path)
    except OSError as error:
        if error.errno != errno.ENOTEMPTY:
            raise
        if needed:
            disk.move_aside(path)
