"""Tells a wrecked git folder from one in which git did its work.

Each test asks whether this call broke something, so a repository that was odd before stays usable.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterable

from taut.paths import name_of, parent, relative
from taut.workspace.entry import Change, Entry, leaf, same_content
from taut.workspace.ledger import Ledger
from taut.workspace.repository import OBJECT_ID, Repository, holds_refs
from taut.workspace.store import Store

# As long as git itself keeps unreachable objects.
TREASURE_SECONDS = 14 * 24 * 3600

_OBJECT_FILE = re.compile(r"objects/([0-9a-f]{2}/[0-9a-f]{38,}|pack/pack-\w+\.(pack|idx))")
_REF = re.compile(rf"ref: ?refs/\S+|{OBJECT_ID.pattern}")
_PACKED_REFS = re.compile(r"(?:(?:#.*|\^\w+|\w+ \S+)\n)*+")


def moved_to(ledger: Ledger, git_dir: str, changes: list[Change]) -> str | None:
    """Where a nested repository went, if it went whole."""
    if parent(git_dir) == ledger.tree.roots[0] or f"{git_dir}/HEAD" in ledger.tree.now:
        return None
    files = [
        (inner, change.before)
        for change in changes
        if _OBJECT_FILE.fullmatch(inner := relative(change.path, git_dir)) or holds_refs(inner)
    ]
    for target in ledger.reach.git_dirs - ledger.reviewed.git_dirs:
        there = ((ledger.tree.now.get(f"{target}/{inner}"), entry) for inner, entry in files)
        if all(now and (now.size == e.size or e.is_folder) for now, e in there if e):
            return target
    return None


def is_broken(ledger: Ledger, git_dir: str, changes: list[Change]) -> bool:
    """What shows without running git."""
    before = ledger.repository_at(git_dir, before=True)
    now = ledger.repository_at(git_dir, before=False)
    if before.common_dir != git_dir and not now.entry("HEAD"):
        # A worktree's own folder goes when the worktree does.
        return os.path.lexists(os.path.join(git_dir, before.text("gitdir").strip() or "\1"))
    for name in ("HEAD", "config", "index", "objects", "refs"):
        old, new = before.entry(name), now.entry(name)
        if old and not (new and new.is_folder == old.is_folder):
            return True
    touched = {relative(change.path, git_dir): change for change in changes}
    for inner, (_, old, new) in touched.items():
        if _OBJECT_FILE.fullmatch(inner) and old and new and _is_rewritten(old, new):
            return True
    if "index" in touched and before.entry("index") and not _is_index(now):
        return True
    if not any(map(holds_refs, touched)):
        return False
    if "HEAD" in touched and not _REF.fullmatch(now.text("HEAD").strip()):
        return True
    if "packed-refs" in touched and not _PACKED_REFS.fullmatch(now.text("packed-refs")):
        return True
    changed = (value for name, value in now.refs.items() if value != before.refs.get(name))
    unborn = before.head and not now.head and before.refs["HEAD"] == now.refs.get("HEAD")
    emptied = before.tips and not now.tips
    return bool(unborn or emptied) or not all(map(_REF.fullmatch, changed))


def _is_rewritten(old: Entry, new: Entry) -> bool:
    linked = any((entry.content or "link").startswith("link") for entry in (old, new))
    return old.size != new.size if linked else not same_content(old, new)


def _is_index(repository: Repository) -> bool:
    if not (data := repository.index):
        entry = repository.entry("index")
        return bool(entry and entry.size and not entry.content)
    hasher = hashlib.new(repository.algorithm)
    body, trailer = memoryview(data)[: -hasher.digest_size], data[-hasher.digest_size :]
    hasher.update(body)
    return data.startswith(b"DIRC") and trailer in (hasher.digest(), bytes(len(trailer)))


def lacks_history(ledger: Ledger, git_dir: str, changes: list[Change]) -> bool:
    """Whether a ref leads nowhere, or the commit that was out is no longer whole."""
    before = ledger.repository_at(git_dir, before=True)
    now = ledger.repository_at(git_dir, before=False)
    inner = {relative(change.path, git_dir): change for change in changes}
    if not ledger.site.git.installed or not now.entry("HEAD"):
        return False
    borrows = now.common_text("objects/info/alternates")
    if any(map(holds_refs, inner)) and not borrows:
        missing = [tip for tip in now.tips - before.tips if not now.has_object(tip)]
        if missing and not all(now.look_up(missing)):
            return True
    shallow = inner.get("shallow")
    removed = any(_OBJECT_FILE.fullmatch(name) and not leaf(c.after) for name, c in inner.items())
    if not (removed or (shallow and not shallow.after)):
        return False
    tips = now.tips | ({before.head} if before.head else set())
    # Newer versions of git skip a missing tip.
    if any(before.has_object(tip) and not now.has_object(tip) for tip in tips) and not borrows:
        return True
    options = ("--objects", "--quiet", "--missing=allow-promisor", "--indexed-objects", "--stdin")
    return now.git("rev-list", *options, lines=[*tips]) is None


def undoing(git_dir: str, changes: list[Change]) -> dict[str, Entry | None]:
    """The versions that bring a git folder back. New objects do no harm, and stay."""
    return {
        path: before
        for path, before, _ in changes
        if (before or not relative(path, git_dir).startswith("objects/"))
        and not (before and name_of(path).endswith(".lock"))
        and not (before and not (before.content or before.is_folder))
    }


def _topic(repository: Repository) -> str:
    return f"treasured {os.fsencode(repository.common_dir)!r}"


def treasure(store: Store, repository: Repository, objects: Iterable[str]) -> None:
    """Note commits and blobs that hold the user's work, which a jail may leave without a ref."""
    for name in objects:
        if OBJECT_ID.fullmatch(name):
            store.set_note(_topic(repository), name, time.time())


def stop_treasuring(store: Store, repository: Repository, name: str) -> None:
    store.set_note(_topic(repository), name, None)


def pruned(
    ledger: Ledger, git_dir: str, changes: list[Change]
) -> tuple[list[str], dict[str, Entry | None]]:
    """The treasured objects that this call pruned, and the files that bring them back."""
    removed: dict[str, Entry | None] = {
        path: before
        for path, before, after in changes
        if before and not after and _OBJECT_FILE.fullmatch(relative(path, git_dir))
    }
    if not removed:
        return [], {}
    store, before = ledger.site.store, ledger.repository_at(git_dir, before=True)
    now, kept = ledger.repository_at(git_dir, before=False), []
    for name, when in store.notes(_topic(before)).items():
        if when > time.time() - TREASURE_SECONDS and before.has_object(name):
            kept.append(name)
        else:
            stop_treasuring(store, before, name)
    gone = [name for name in kept if not now.has_object(name)]
    options = ("--objects", "--quiet", "--missing=allow-promisor", "--stdin", "--not", "--all")
    if not gone and kept and now.git("rev-list", *options, lines=kept) is None:
        gone = kept
    return gone, removed if gone else {}
