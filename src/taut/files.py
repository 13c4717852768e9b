"""Small files: bounded reads, versioned JSON, writes that survive a crash, and locks."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from taut.errors import TautError


def write_private(path: Path, data: bytes) -> None:
    """Replace a file in one step, readable by the user alone. Hold the file's lock."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A fixed name, so that what a crash leaves here is overwritten by the next write.
    draft = draft_of(path)
    try:
        with open(draft, "wb", opener=_open_private) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.taut-draft")


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def read_small_text(file: str | Path, limit: int = 1 << 16) -> str:
    """The start of somebody else's file. Empty unless it is a regular one that can be read."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return ""
    with open(file, "rb") as opened:
        return os.fsdecode(opened.read(limit))


def read_versioned[T](path: Path, version: int, parse: Callable[[Any], T], fix: str) -> T | None:
    """What `parse` makes of a JSON file, or None if there is none. `fix` is for a damaged one."""
    if (data := read_if_present(path)) is None:
        return None
    try:
        document = json.loads(data)
        if document["version"] > version:
            raise TautError(f"{path} was written by a newer taut. Upgrade taut.")
        return parse(document)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise TautError(f"{path} is damaged ({error}). {fix}") from None


def write_versioned(path: Path, version: int, **members: object) -> None:
    write_private(path, json.dumps({"version": version, **members}, indent=2).encode() + b"\n")


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock file. Without `wait`, a lock that is taken raises BlockingIOError."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "ab", opener=_open_private) as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)
