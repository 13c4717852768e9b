"""The memory and autorun gates: whether a change to a guarded path has the user's word."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import combinations
from typing import get_args

from taut.paths import name_of, parent, relative, within
from taut.workspace import gitconfig, names, settings
from taut.workspace.entry import Change, Entry, leaf, same_content
from taut.workspace.history import History, Version
from taut.workspace.ledger import Ledger
from taut.workspace.merge import Resolution, merge
from taut.workspace.reach import Spot, resolve
from taut.workspace.repository import Repository

# How many of a file's latest versions are tried as the sides of a merge.
MERGE_VERSIONS = 8
_REMEMBERED_VERSIONS = 32
_TEXT_LIMIT = 1 << 20
_REBASE_STATE = ("rebase-merge/", "rebase-apply/", "sequencer/")


def is_rebase_state(path: str, spot: Spot) -> bool:
    return relative(path, spot.anchor).startswith(_REBASE_STATE) and not spot.named


def _identity(entry: Entry, spot: Spot) -> str:
    """Git runs a hook only if it is executable, so there the mode is part of the content."""
    runnable = spot.kind == "autorun" and not spot.named and entry.mode & 0o111
    return f"{entry.content} {stat.S_IFMT(entry.mode) | bool(runnable):o}"


class Approval:
    def __init__(self, ledger: Ledger, new_settings: Collection[str] = ()) -> None:
        """`new_settings` are config files of repositories that no survey has seen yet."""
        self._ledger, self._new_settings = ledger, new_settings
        self._tree, self._store, self._contents, _ = ledger.site
        self._history = History(ledger.site)

    def vouch(self, path: str, entry: Entry | None, spot: Spot) -> None:
        """Remember a version that the user wrote or accepted."""
        if not (entry := leaf(entry)) or not entry.content:
            return
        known = self._store.note("approved", path) or []
        if (identity := _identity(entry, spot)) not in known:
            self._store.set_note("approved", path, [identity, *known][:_REMEMBERED_VERSIONS])
        if self.is_settings(path):
            addresses: defaultdict[str, str] = defaultdict(str)
            for setting in gitconfig.parse(self._contents.text(entry)) or ():
                if setting.is_address or setting.pattern == "branch.*.remote":
                    addresses[settings.address_key(setting)] += setting.value + "\n"
            if addresses:
                earlier = self._store.note("addresses", path) or {}
                self._store.set_note("addresses", path, earlier | addresses)

    def is_settings(self, path: str) -> bool:
        name, reach = name_of(path), self._ledger.reach
        return (
            name in names.TRACKED_SETTINGS
            or path in self._new_settings
            or path in reach.settings
            or path in self._ledger.reviewed.settings
        )

    def refuse(
        self,
        guarded: dict[Change, Spot],
        stashed: Collection[str] = (),
        resumed: Collection[str] = (),
    ) -> dict[str, Entry | None]:
        """The changes that may not stand, each with what belongs at its path instead."""
        moved = self._came_with_their_folder(guarded)
        doubtful: defaultdict[Repository | None, list[Change]] = defaultdict(list)
        for change, spot in guarded.items():
            gone = leaf(change.after) is None and change.path in stashed
            if not (gone or change.path in moved or self.is_plainly_fine(change, spot)):
                inside_git = self._ledger.reach.git_dir_of(change.path) or not within(
                    change.path, *self._tree.roots[:1]
                )
                repository = None if inside_git else self._ledger.repository(change.path)
                doubtful[repository].append(change)
        refused = {}
        for repository, changes in doubtful.items():
            paths = [repository.inner(change.path) for change in changes] if repository else []
            versions = self._history.versions(repository, paths) if repository else {}
            for change in changes:
                own = versions.get(repository.inner(change.path), []) if repository else []
                if not (
                    repository
                    and self._is_users(
                        change, guarded[change], repository, own, change.path in resumed
                    )
                ):
                    refused[change.path] = self.repaired(change) or change.before
        return refused

    def is_plainly_fine(self, change: Change, spot: Spot) -> bool:
        """Decided without git."""
        path, before, after = change.path, leaf(change.before), leaf(change.after)
        inner = relative(path, spot.anchor)
        if after is None:
            folder = self._tree.now.get(spot.anchor)
            if not (folder and folder.is_folder) or is_rebase_state(path, spot):
                return True
            if name_of(path) == ".git":
                return parent(path) not in self._tree.roots
        elif not after.content:
            return False
        elif _identity(after, spot) in (self._store.note("approved", path) or ()):
            return True
        elif before and same_content(before, after):
            return before.vouched and _identity(before, spot) == _identity(after, spot)
        if (after and not after.is_file) or (before and not before.is_file):
            return False
        if (after and after.size > _TEXT_LIMIT) or (change.after and change.after.is_folder):
            return False
        text = self._contents.text(after)
        if self.is_settings(path):
            return self._repair(change) is None
        if path.endswith("/.vscode/settings.json"):
            return settings.changes_only_looks(self._contents.of(before), self._contents.of(after))
        if name_of(path) == ".git":
            target = os.path.join(parent(path), text.removeprefix("gitdir: ").rstrip("\r\n"))
            return parent(path) not in self._tree.roots and self._is_inside(target)
        if inner == "commondir" and not spot.named:
            return name_of(parent(spot.anchor)) == "worktrees" and text in ("", "../..\n", "../..")
        return is_rebase_state(path, spot) and settings.is_harmless_state(inner, text)

    def _is_inside(self, path: str) -> bool:
        """Whatever lies there is guarded in its turn."""
        real, _ = resolve(
            path.replace("\0", ""), self._tree.roots, self._tree.now.get, self._contents
        )
        return within(real, *self._tree.roots) and real == os.path.normpath(path)

    def _repair(self, change: Change, *, additions_only: bool = False) -> str | None:
        path, before, after = change
        addresses = self._store.note("addresses", path) or {}
        return settings.GitSettings(path, addresses, self._is_inside).repair(
            self._contents.text(before) if before else None,
            self._contents.text(after),
            additions_only=additions_only,
        )

    def adds_settings(self, change: Change) -> bool:
        after = change.after
        plain = after and after.is_file and after.size <= _TEXT_LIMIT
        return not plain or self._repair(change, additions_only=True) is not None

    def repaired(self, change: Change) -> Entry | None:
        """For git's settings: the file with only the harmless part of the change."""
        before, after = change.before, change.after
        if not (after and after.is_file and after.size <= _TEXT_LIMIT):
            return None
        if not self.is_settings(change.path) or (before and not before.is_file):
            return None
        if not (data := os.fsencode(self._repair(change) or "")):
            return None
        content = self._contents.keep_bytes(data)
        return (before or after)._replace(content=content, size=len(data), vouched=True)

    def _came_with_their_folder(self, guarded: dict[Change, Spot]) -> set[str]:
        """Approved files in a folder that was moved or copied: they speak only for that folder."""
        tree, reviewed = self._tree, self._ledger.reviewed

        def role(path: str, entry: Entry, spot: Spot) -> tuple[str, str]:
            return relative(path, spot.anchor), _identity(entry, spot)

        arrivals = {
            path: role(path, after, spot)
            for (path, _, after), spot in guarded.items()
            if after and not tree.before(spot.anchor)
        }
        approved = {
            role(path, before, spot)
            for path in (reviewed.files if arrivals else ())
            if (before := tree.before(path)) and before.vouched and (spot := reviewed.spot(path))
        }
        return {path for path, found in arrivals.items() if found in approved}

    def _is_users(
        self, change: Change, spot: Spot, repository: Repository, own: list[Version], resumed: bool
    ) -> bool:
        """Whether the user's commits hold this version, or it is a merge of theirs."""
        path, after = change.path, leaf(change.after)
        earlier = self._ledger.repository(path, before=True)
        if after is None:
            inner, deleted = repository.inner(path), any(not version.mode for version in own)
            if deleted and repository.unfinished:
                return True
            if not repository.head or (earlier and earlier.head == repository.head and not resumed):
                return False
            if repository.look_up([f"{repository.head}:{inner}"])[0]:
                return False
            return deleted or self._history.never_had(repository, inner)
        data = self._contents.of(after)
        if data is None:
            return False
        identity, blobs = _identity(after, spot), repository.blob_ids(data)
        for mode, blob in own:
            if blob in blobs and _identity(after._replace(mode=mode), spot) == identity:
                return True
        before = leaf(change.before)
        by_git = resumed or not (
            earlier and same_content(earlier.entry("index"), repository.entry("index"))
        )
        if not (by_git and before and before.mode == after.mode and after.is_file):
            return False
        return len(data) <= _TEXT_LIMIT and _is_merge(data, self._texts(path, repository, own))

    def knows(self, path: str, repository: Repository, blob: str) -> bool:
        """Whether this is one of the approved versions that have been on disk."""
        return any(blob in repository.blob_ids(text) for text in self._texts(path, repository, []))

    def _texts(self, path: str, repository: Repository, own: list[Version]) -> list[bytes]:
        known = (self._store.note("approved", path) or [])[:MERGE_VERSIONS]
        texts = [self._contents.read(identity.split()[0], _TEXT_LIMIT) for identity in known]
        blobs = dict.fromkeys(blob for mode, blob in own if stat.S_ISREG(mode))
        texts += [repository.git("cat-file", "blob", blob) for blob in [*blobs][:MERGE_VERSIONS]]
        return [text for text in dict.fromkeys(texts) if text is not None]


def _is_merge(result: bytes, versions: Iterable[bytes]) -> bool:
    lines = {version: set(version.splitlines()) for version in versions}
    wanted = set(result.splitlines())
    clashes = get_args(Resolution.__value__)
    for ours, theirs in combinations(lines, 2):
        if wanted <= lines[ours] | lines[theirs]:
            # An empty base stands for a file that both sides added.
            for base in {*lines, b""} - {ours, theirs}:
                if any(merge(base, ours, theirs, clash) == result for clash in clashes):
                    return True
    return False
