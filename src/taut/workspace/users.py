"""Changes made while no jail could write: they stand, and are the user's word."""

from collections.abc import Iterable

from taut.paths import parent, relative
from taut.workspace import names
from taut.workspace.approval import Approval
from taut.workspace.disposable import reconsider_builds
from taut.workspace.entry import USERS
from taut.workspace.history import History, moved_refs
from taut.workspace.ledger import Ledger
from taut.workspace.reach import Spot


def accept_users(ledger: Ledger, paths: set[str]) -> None:
    """Take changes made while no jail could write as the user's word. Adds to `paths`."""
    tree, store = ledger.tree, ledger.site.store
    changes = tree.changes(paths)
    claimed = [change.path for change in changes]
    if any(tree.was.get(root, True) for root in tree.roots) and any(
        path.endswith(("/.gitignore", "/info/exclude")) for path in claimed
    ):
        earlier = set(tree.was)
        claimed += reconsider_builds(ledger)
        paths |= tree.was.keys() - earlier
    for now, before in moved_refs(ledger, changes):
        History(ledger.site).note_users_refs(now, before)
    for topic in ("parked", "deferred"):
        stashed = topic == "parked" and any(path.endswith("/refs/stash") for path in claimed)
        for path in store.notes(topic):
            if stashed or (path in paths and tree.changes([path])):
                store.set_note(topic, path, None)
    claim(ledger, claimed)
    paths |= vouch_for_guarded(ledger, claimed)


def claim(ledger: Ledger, paths: Iterable[str], *, vouched: bool = True) -> None:
    """Make these the user's. What is theirs already stays so, whatever it is now called, so
    renaming work to a log does not make it one."""
    tree, holds_work = ledger.tree, dict[str, bool]()
    for path in paths:
        if entry := tree.now.get(path):
            if (folder := parent(path)) not in holds_work:
                holds_work[folder] = _may_be_work(ledger, path)
            if entry.is_folder:
                lineage = USERS if holds_work[folder] or path in ledger.reach.git_dirs else ""
            elif entry.lineage or (holds_work[folder] and not names.is_by_product(path)):
                lineage = entry.content or entry.lineage or USERS
            else:
                lineage = ""
            tree.put(path, entry._replace(lineage=lineage, vouched=vouched or entry.vouched))


def _may_be_work(ledger: Ledger, path: str) -> bool:
    if ledger.reach.git_dir_of(parent(path)) or ledger.tree.disposable_root(path):
        return False
    # Outside git nothing is ignored, so a build folder's name has to do.
    folders = relative(path, ledger.tree.roots[0]).split("/")[:-1]
    return not any(map(names.is_build_name, folders)) or ledger.repository(path) is not None


def vouch_for_guarded(ledger: Ledger, changed: Iterable[str]) -> set[str]:
    """The user's word also covers whatever their change newly leads to."""
    tree, reach, approval = ledger.tree, ledger.reach, Approval(ledger)
    paths = (reach.files - ledger.reviewed.files) | reach.files.intersection(changed)
    paths = {p for p in paths if (e := tree.now.get(p)) and (e.vouched or not tree.changes([p]))}
    for path in paths:
        tree.put(path, tree.now[path]._replace(vouched=True))
        approval.vouch(
            path, tree.now[path], reach.spot(path) or Spot("autorun", parent(path), True)
        )
    return paths
