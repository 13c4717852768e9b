"""Plans for changing files at the user's word: an undo, or a held change that they accept."""

from collections import defaultdict
from typing import NamedTuple

from taut.paths import ancestors
from taut.workspace import names, restore
from taut.workspace.entry import Change, Entry, leaf, same, same_content
from taut.workspace.ledger import Ledger
from taut.workspace.merge import Resolution, merge
from taut.workspace.review import undoable
from taut.workspace.store import Held, Step
from taut.workspace.users import claim, vouch_for_guarded

CHANGED_SINCE = "it was changed since, in the same place"


class Plan(NamedTuple):
    # The run that the plan becomes a step of, so that it can be undone in its turn.
    run: str
    # From what is on disk to what will be.
    changes: list[Change]
    # What will stay as it is, and why.
    left: dict[str, str]


class _Clash(Exception):
    pass


def _carry(
    ledger: Ledger,
    present: Entry | None,
    old: Entry | None,
    new: Entry | None,
    clash: Resolution | None = None,
) -> Entry | None:
    """Make the change from `old` to `new` in `present`, keeping what else it has gained."""
    if same(present, old) or same(present, new):
        return new
    if same_content(present, old):
        keeps_mode = present and old and new and old.mode == new.mode
        return new._replace(mode=present.mode) if keeps_mode and new and present else new
    contents = ledger.site.contents
    if not (present and old and new and all(entry.is_file for entry in (present, old, new))):
        raise _Clash
    base, ours, theirs = map(contents.of, (old, present, new))
    merged = (
        None if base is None or ours is None or theirs is None else merge(base, ours, theirs, clash)
    )
    if merged is None:
        raise _Clash
    content = contents.keep_bytes(merged)
    mode = new.mode if present.mode == old.mode else present.mode
    return present._replace(mode=mode, size=len(merged), content=content, lineage=content)


def plan_undo(ledger: Ledger, steps: list[Step], *, unsure_too: bool) -> Plan:
    by_path: defaultdict[str, list[Step]] = defaultdict(list)
    for step in steps:
        by_path[step.change.path].append(step)
    wanted, left = {}, {}
    for path, own in by_path.items():
        ledger.copy(path)
        entry = ledger.tree.now.get(path)
        try:
            for step in reversed(own):
                if unsure_too or not step.unsure:
                    entry = _carry(ledger, entry, step.change.after, step.change.before)
                elif leaf(step.change.before) or leaf(step.change.after):
                    left[path] = (
                        "it changed while only a background process ran, so it may be yours"
                    )
            wanted[path] = entry
        except _Clash:
            left[path] = CHANGED_SINCE
    return _checked(ledger, Plan(steps[-1].run if steps else "", [], left), wanted)


def plan_accept(ledger: Ledger, held: Held, run: str, *, force: bool) -> Plan:
    wanted, left = {}, {}
    for path, before, after in held.changes:
        # Two additions to git's settings never really clash.
        clash: Resolution | None = "ours, theirs" if path in ledger.reach.settings else None
        try:
            wanted[path] = _carry(ledger, ledger.tree.now.get(path), before, after, clash)
        except _Clash:
            if force:
                wanted[path] = after
            else:
                left[path] = CHANGED_SINCE
    return _checked(ledger, Plan(run, [], left), wanted)


def _checked(ledger: Ledger, plan: Plan, wanted: dict[str, Entry | None]) -> Plan:
    """Leave out whatever would displace something that is not in the plan."""
    tree, left = ledger.tree, plan.left
    for path in sorted(wanted, reverse=True):
        entry, present = wanted[path], tree.now.get(path)
        filled = any(wanted.get(child, True) for child in tree.children(path))
        blocked = any(leaf(wanted.get(above, tree.now.get(above))) for above in ancestors(path))
        if entry and (entry.is_file or entry.is_link) and not ledger.site.contents.has(entry):
            left[path] = "there is no copy of its earlier content"
        elif (entry and blocked) or (filled and leaf(entry)):
            left[path] = "something else is in its place"
        elif not (filled and entry is None) and (entry is None or ledger.site.contents.has(entry)):
            continue
        wanted[path] = present
    for path in [*left]:
        # A database and its journals change together or not at all.
        stem = next((path.removesuffix(end) for end in names.JOURNALS if path.endswith(end)), path)
        for other in (stem, *(stem + end for end in names.JOURNALS)):
            if other != path and not same(
                wanted.pop(other, tree.now.get(other)), tree.now.get(other)
            ):
                left[other] = "it belongs with a file that stays"
    changes = (Change(path, tree.now.get(path), wanted[path]) for path in sorted(wanted))
    return plan._replace(changes=[c for c in changes if not same(c.before, c.after)])


def carry_out(
    ledger: Ledger, plan: Plan, turn: str, *, as_users: bool
) -> tuple[set[str], dict[str, str]]:
    """Returns the paths that are now reviewed, and those that were left, with the cause."""
    now, store = ledger.tree.now, ledger.site.store
    stale = {path for path, before, _ in plan.changes if not same(now.get(path), before)}
    wanted = {path: after for path, _, after in plan.changes if path not in stale}
    changes = [
        Change(path, present, entry) for path, entry, present in restore.closure(ledger, wanted)
    ]
    # Of git's own files, only an accepted hook or setting can be undone.
    steps = dict.fromkeys([*undoable(ledger, changes), *filter(ledger.reach.spot_of, changes)])
    store.add_steps(plan.run, turn, steps, unsure=False)
    store.commit()
    failed = restore.write(ledger, {change.path: change.after for change in changes})
    paths = {change.path for change in changes} - failed.keys()
    claim(ledger, paths if as_users else paths & ledger.reach.files)
    paths |= vouch_for_guarded(ledger, paths)
    return paths, dict.fromkeys(stale, "it was changed just now") | failed
