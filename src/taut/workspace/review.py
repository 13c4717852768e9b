"""Passes what a jail changed through the three gates.

After a review every guarded path on disk is approved, unless an unfinished rebase deferred it.
A held change is stored before anything is put back, so a kill in between loses nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from taut.paths import ancestors, name_of, parent, within
from taut.workspace import names, restore, wreck
from taut.workspace.approval import Approval, is_rebase_state
from taut.workspace.entry import USERS, Change, Entry, Kind, leaf, same, same_content
from taut.workspace.findings import Findings
from taut.workspace.history import History, moved_refs, versions_in
from taut.workspace.ledger import Ledger
from taut.workspace.loss import LossGate
from taut.workspace.presence import Activity
from taut.workspace.reach import Spot, resolve
from taut.workspace.repository import Repository
from taut.workspace.store import as_entry
from taut.workspace.users import claim

# Of a long fetch, only the newest commits are searched for the warning at exit.
_WARNED_COMMITS = 200


class Review:
    """One look at what a jail changed. `paths` grows by what the review itself touches."""

    def __init__(
        self,
        ledger: Ledger,
        activity: Activity,
        paths: set[str],
        granted: Sequence[str],
        findings: Findings,
    ) -> None:
        self._ledger, self._activity, self._paths = ledger, activity, paths
        self._granted, self._findings = granted, findings
        self._tree, self._store, self._contents, _ = ledger.site
        self._approval = Approval(ledger)
        self._commits_change: dict[str, tuple[Repository, str]] = {}
        # Where each file went that was moved, and the paths that have been put back.
        self._moves: dict[str, str] = {}
        self._restored: set[str] = set()
        # The versions that could not be put back, each with the cause.
        self._owed: dict[str, tuple[Entry | None, str]] = {}
        self._popped_users_stash = False
        self._bulk = paths.difference(ledger.notable(paths))
        self._deferred = {
            path: note
            for path, note in self._store.notes("deferred").items()
            if within(path, *self._tree.roots)
        }

    def run(self, patient: Collection[str], *, contested: bool) -> None:
        """`patient` holds the runs that can still wait for an unfinished rebase.

        `contested` says that a process is alive, which can spoil what is being put back.
        """
        wrecked = self._mend_git_dirs(patient)
        changes = self._changes()
        loss = LossGate(self._ledger, changes, self._bulk, wrecked)
        lost = {path: entry for path, entry in loss.lost.items() if not self._is_granted(path)}
        guarded, self._moves = self._guarded(changes, in_git=False), loss.moves
        self._gate(guarded, patient, loss.stashed)
        self._hold("loss", {path: lost[path] for path in lost if not self._is_back(path, lost)})
        self._gate_newly_guarded()
        if contested:
            self._leave_owed_to_the_next_review()
        else:
            self._findings.failed |= {path: cause for path, (_, cause) in self._owed.items()}
        changes = self._changes()
        self._assign(changes, loss.lineages)
        self._record(changes)
        self._warn()

    def _put_back(self, versions: Mapping[str, Entry | None]) -> None:
        for path, cause in restore.write(self._ledger, versions).items():
            self._owed[path] = (versions[path], cause)
        self._paths.update(versions)

    def _leave_owed_to_the_next_review(self) -> None:
        """The wanted versions count as reviewed, so that one finds the same change again."""
        for path in sorted(self._owed):
            entry, _ = self._owed[path]
            if not (entry and entry.is_folder):
                self._tree.drop(path)
            self._tree.presume(path, entry and entry._replace(stamp=0))
        if self._owed:
            self._ledger.rewritten([*self._owed])

    def _is_back(self, path: str, lost: Mapping[str, Entry]) -> bool:
        return same(self._tree.now.get(path), lost[path])

    def _changes(self) -> list[Change]:
        return self._tree.changes(self._paths - self._bulk)

    def _is_granted(self, path: str, spot: Spot | None = None) -> bool:
        if within(path, *self._granted):
            return True
        # A grant for instructions that are a link is a grant for the file behind it.
        roots, state = self._tree.roots, self._tree.before
        targets = (resolve(grant, roots, state, self._contents)[0] for grant in self._granted)
        return bool(spot and spot.kind == "memory" and not spot.named and path in targets)

    def _mend_git_dirs(self, patient: Collection[str]) -> set[str]:
        """These come first: the other gates ask git. Returns the ones that were wrecked."""
        ledger, tree = self._ledger, self._tree
        users = {}
        for git_dir, inside in ledger.reviewed.by_git_dir(self._changes()).items():
            if (entry := tree.before(git_dir)) and entry.lineage and not self._is_granted(git_dir):
                if tree.disposable_root(git_dir):
                    continue
                if target := wreck.moved_to(ledger, git_dir, inside):
                    tree.put(target, tree.now[target]._replace(lineage=USERS))
                else:
                    users[git_dir] = inside
        wrecked = {d for d, inside in users.items() if wreck.is_broken(ledger, d, inside)}
        self._unwreck(wrecked)
        self._gate(self._guarded(self._changes(), in_git=True), patient)
        for git_dir in users.keys() - wrecked:
            inside = tree.changes(change.path for change in users[git_dir])
            if wreck.lacks_history(ledger, git_dir, inside):
                wrecked.add(git_dir)
                self._unwreck({git_dir})
        for now, before in moved_refs(ledger, self._changes()):
            history = History(ledger.site)
            self._warn_of(now, history.note_jails_refs(now, before))
            if before:
                dropped = history.dropped_tips(now, before)
                wreck.treasure(self._store, now, dropped)
                self._popped_users_stash |= not dropped.isdisjoint(before.stashes - now.stashes)
        for git_dir in users.keys() - wrecked:
            # Dropping a ref stands, but the user's commits must outlive it. Objects do no harm.
            gone, objects = wreck.pruned(ledger, git_dir, users[git_dir])
            if gone:
                versions = {
                    change.path: change.before for change in restore.closure(ledger, objects)
                }
                self._put_back(versions)
                self._findings.rescued.update(gone)
        return wrecked

    def _unwreck(self, git_dirs: set[str]) -> None:
        versions: dict[str, Entry | None] = {}
        for git_dir in git_dirs:
            inside = [change for change in self._changes() if within(change.path, git_dir)]
            versions |= wreck.undoing(git_dir, inside)
        self._hold("loss", versions)

    def _warn_of(self, repository: Repository, commits: list[str]) -> None:
        root = self._ledger.repository(f"{self._tree.roots[0]}/.git")
        if root and root.common_dir == repository.common_dir:
            for inner, versions in versions_in(repository, commits[:_WARNED_COMMITS], []).items():
                path = f"{root.work_tree}/{inner}"
                if (spot := self._ledger.reach.spot(path)) and not self._is_granted(path, spot):
                    self._commits_change[path] = (repository, versions[0].blob)

    def _warn(self) -> None:
        """Of each guarded file that a jail committed in another state than the approved one."""
        for path, (repository, blob) in self._commits_change.items():
            data = self._contents.of(self._tree.now.get(path))
            approved = ["0" * len(blob)] if data is None else repository.blob_ids(data)
            if blob not in approved and not self._approval.knows(path, repository, blob):
                self._findings.committed.add(path)

    def _guarded(self, changes: list[Change], *, in_git: bool) -> dict[Change, Spot]:
        """A deferred path is judged against the version from before its rebase."""
        old, new = self._ledger.reviewed, self._ledger.reach
        by_path = {change.path: change for change in changes}
        for path, (before, _) in self._deferred.items():
            by_path[path] = Change(path, as_entry(before), self._tree.now.get(path))
        guarded = {}
        for path, change in by_path.items():
            if spot := new.spot_of(change) or (old is not new and old.spot_of(change)):
                if in_git == bool(new.git_dir_of(path) or old.git_dir_of(path)):
                    guarded[change] = spot
            elif path in self._deferred:
                self._store.set_note("deferred", path, None)
        return guarded

    def _gate(
        self, guarded: dict[Change, Spot], patient: Collection[str], stashed: Collection[str] = ()
    ) -> None:
        judged = {
            change: spot
            for change, spot in guarded.items()
            if not (same(change.before, change.after) or self._is_granted(change.path, spot))
        }
        refused = self._approval.refuse(judged, stashed, resumed=self._deferred)
        held: defaultdict[Kind, dict[str, Entry | None]] = defaultdict(dict)
        for change, spot in guarded.items():
            path = change.path
            run = self._deferred[path][1] if path in self._deferred else self._activity.run
            if path in refused and run in patient and self._can_wait(path, spot):
                self._deferred[path] = [change.before, run]
                self._store.set_note("deferred", path, self._deferred[path])
                continue
            if path in refused:
                held[spot.kind][path] = refused[path]
            elif entry := leaf(self._tree.now.get(path)):
                self._paths.add(path)
                self._tree.put(path, entry._replace(vouched=True))
                if not self._approval.is_settings(path):
                    self._approval.vouch(path, entry, spot)
            if self._deferred.pop(path, None):
                self._store.set_note("deferred", path, None)
                if path not in refused:
                    self._record([change])
        for kind, versions in held.items():
            self._hold(kind, self._sources(versions) | versions | self._emptied_folders(versions))

    def _sources(self, refused: Collection[str]) -> dict[str, Entry | None]:
        """A file that was moved onto a guarded path goes back to where it came from."""
        contents = {entry.content for path in refused if (entry := leaf(self._tree.now.get(path)))}
        return {
            path: before
            for path, before, after in self._changes()
            if before and not after and before.size
            if self._moves.get(path) in refused or (before.content and before.content in contents)
        }

    def _can_wait(self, path: str, spot: Spot) -> bool:
        """Putting a tracked file back in the middle of a rebase would break the rebase."""
        if self._ledger.reach.git_dir_of(path):
            return is_rebase_state(path, spot)
        now, before = self._ledger.repository(path), self._ledger.repository(path, before=True)
        if not (now and before and now.unfinished):
            return False
        return path in self._deferred or not same_content(now.entry("index"), before.entry("index"))

    def _emptied_folders(self, versions: Mapping[str, Entry | None]) -> dict[str, None]:
        """New folders such as `.github/workflows`, which held only what is being taken out."""
        tree, reach = self._tree, self._ledger.reach
        gone = {path for path, entry in versions.items() if entry is None}
        for folder in sorted({above for path in gone for above in ancestors(path)}, reverse=True):
            meant = name_of(folder) in names.FIRST_NAMES or reach.spot(folder)
            new = folder in self._paths and not tree.before(folder)
            if meant and new and gone.issuperset(tree.children(folder)):
                gone.add(folder)
        return dict.fromkeys(gone)

    def _gate_newly_guarded(self) -> None:
        """An approved link or setting may lead to a file that a jail wrote earlier."""
        tree, reach, old = self._tree, self._ledger.reach, self._ledger.reviewed
        fresh, founded = {}, set()
        for path in reach.files - old.files - self._deferred.keys():
            entry, spot = tree.now.get(path), reach.spot(path)
            changed = tree.changes([path])
            if not (entry and spot) or (changed and path not in self._paths):
                continue
            change = Change(path, None, entry)
            if (git_dir := reach.git_dir_of(path)) and git_dir not in old.git_dirs and not changed:
                # What was an ordinary file is a hook or a setting only since HEAD joined it.
                if not self._approval.is_plainly_fine(change, spot):
                    founded.add(head if (head := f"{git_dir}/HEAD") in tree.now else path)
            elif not (entry.vouched or path in self._owed or path in self._findings.failed):
                fresh[change] = spot
        self._hold("autorun", {path: None for path in founded if not self._is_granted(path)})
        if fresh:
            self._gate(fresh, ())

    def _hold(self, kind: Kind, versions: Mapping[str, Entry | None]) -> None:
        missing = {path for path, e in versions.items() if e and not self._contents.has(e)}
        for path in missing:
            self._findings.failed[path] = "it was too large to copy"
        changes = restore.closure(self._ledger, {p: versions[p] for p in versions.keys() - missing})
        if changes := [change for change in changes if not same(change.before, change.after)]:
            held = self._store.hold(kind, changes, unsure=not self._activity.foreground)
            self._store.commit()
            self._findings.held.append(held)
            self._put_back({change.path: change.before for change in changes})
            self._restored.update(change.path for change in changes)

    def _assign(self, changes: list[Change], lineages: Mapping[str, str]) -> None:
        """Say whose each file now is. What the user may have written stays protected as theirs."""
        tree = self._tree
        for path, lineage in lineages.items():
            entry = leaf(tree.now.get(path))
            if entry and entry.lineage != lineage and path not in self._restored:
                self._paths.add(path)
                tree.put(path, entry._replace(lineage=lineage))
                if lineage and (root := tree.disposable_root(path)):
                    self._ledger.note_work_in(root, path)
        if self._popped_users_stash:
            claim(self._ledger, (change.path for change in changes), vouched=False)
        elif not self._activity.foreground:
            doubtful = [c.path for c in changes if c.before or not self._activity.mentions(c.path)]
            claim(self._ledger, doubtful, vouched=False)
        outside_git = (c.path for c in changes if not self._ledger.reach.git_dir_of(c.path))
        for path in (*outside_git, *self._bulk):
            entry = tree.now.get(path)
            if entry and (path.endswith(names.CODE) or entry.mode & 0o111) and entry.is_file:
                self._findings.code.add(path)

    def _record(self, changes: list[Change]) -> None:
        activity = self._activity
        steps = undoable(self._ledger, [c for c in changes if c.path not in self._deferred])
        self._store.add_steps(activity.run, activity.turn, steps, unsure=not activity.foreground)


def undoable(ledger: Ledger, changes: list[Change]) -> list[Change]:
    """Undo leaves git's own files alone, and has no copies of most disposable ones."""
    kept, disposable_folders = [], []
    for change in changes:
        path, before, after = change
        if ledger.reach.git_dir_of(path) or ledger.reviewed.git_dir_of(path):
            continue
        sides = [side for side in (before, after) if side]
        if all(side.content and not side.is_folder for side in sides):
            kept.append(change)
        elif ledger.tree.disposable_root(f"{path}/"):
            if all(side.is_folder for side in sides):
                disposable_folders.append(change)
        elif any(side.is_folder or side.is_file for side in sides):
            kept.append(change)
    holders = {
        folder for path in {parent(c.path) for c in kept} for folder in ancestors(f"{path}/")
    }
    return kept + [change for change in disposable_folders if change.path in holders]
