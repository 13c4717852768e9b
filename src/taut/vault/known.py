"""The secret files that runs have covered, so that no agent can hide one from the next run.

It could otherwise move a folder to where secrets are not looked for. The list is one for all
projects, because the next run may take a folder above or below as its workspace.
"""

import os
from pathlib import Path
from typing import Any, NamedTuple

from taut.errors import TautError
from taut.files import locked, read_versioned, write_versioned
from taut.paths import within
from taut.policy.locations import state_dir
from taut.vault.discovery import other_names
from taut.vault.formats import Kind

FORMAT_VERSION = 1


class _List(NamedTuple):
    # Workspaces that have been searched whole.
    searched: list[str]
    files: dict[str, tuple[Kind, int]]


def was_searched(root: str) -> bool:
    return root in _read().searched


def recall(root: str) -> dict[str, Kind]:
    """Where this workspace's known files are now."""
    found: dict[str, Kind] = {}
    lost: dict[int, Kind] = {}
    for path, (kind, inode) in _read().files.items():
        if not within(path, root):
            continue
        present = _inode(path)
        if present == 0:
            raise TautError(
                f"{path} holds secrets, and a folder above it is closed, so taut cannot cover it. "
                "Open that folder with `chmod u+rx`."
            )
        if present is not None:
            found[path] = kind
        if present != inode:
            lost[inode] = kind
    return found | other_names(root, lost)


def remember(root: str, paths: dict[str, Kind]) -> None:
    with locked(_path().with_suffix(".lock")):
        before = _read()
        files = {path: known for path, known in before.files.items() if not within(path, root)}
        # Another run in this workspace may know of more.
        own = {path: kind for path, (kind, _) in before.files.items() if path not in files}
        for path, kind in (own | paths).items():
            if (inode := _inode(path)) is not None:
                files[path] = (kind, inode)
        if root in before.searched and files == before.files:
            return
        write_versioned(
            _path(),
            FORMAT_VERSION,
            searched=sorted(filter(os.path.isdir, {*before.searched, root})),
            files={path: [kind.name, inode] for path, (kind, inode) in files.items()},
        )


def _inode(path: str) -> int | None:
    """None when it is gone, and 0 when a closed folder hides it."""
    try:
        return os.lstat(path).st_ino
    except PermissionError:
        return 0
    except OSError:
        return None


def _read() -> _List:
    def parse(stored: Any) -> _List:
        files = {path: (Kind[kind], inode) for path, (kind, inode) in stored["files"].items()}
        return _List(list(stored["searched"]), files)

    fix = "Remove it; taut then searches anew."
    return read_versioned(_path(), FORMAT_VERSION, parse, fix) or _List([], {})


def _path() -> Path:
    return state_dir() / "secret-files.json"
