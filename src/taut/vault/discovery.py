"""Finds and reads the files that may hold secrets, in a tree that a jail may be changing."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping

from taut.vault.formats import Kind, find_secrets, has_private_key, is_git_settings, kind_of_path
from taut.workspace.disk import closing_fd, open_exact
from taut.workspace.names import CACHES

MAX_FILE_BYTES = 1 << 20
MAX_SAMPLED_FILES = 1000

_SAMPLE_BYTES = 16384
# Installed code, whose keys are its authors' samples.
_FOREIGN = CACHES | {".git", "site-packages"}
_EXAMPLES = (".env.example", ".env.sample", ".env.template", ".env.dist", "example.env")


def walk(root: str, *, everything: bool = False) -> Iterator[os.DirEntry[str]]:
    pending = [root]
    while pending:
        for entry in list_folder(pending.pop()):
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif everything or entry.name not in _FOREIGN:
                pending.append(entry.path)


def list_folder(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def candidates(root: str, paths: Iterable[str], known: Mapping[str, Kind]) -> dict[str, Kind]:
    """The paths that are known or may be secret files, with each link replaced by its target."""
    found: dict[str, Kind] = {}
    unnamed = []
    inside = root + "/"
    for path in paths:
        if path in known:
            found[path] = known[path]
        elif is_git_settings(path):
            found[path] = Kind.GIT
        relative = path.removeprefix(inside)
        kind = kind_of_path(relative)
        if kind is None or not _FOREIGN.isdisjoint(relative.split("/")):
            continue
        if kind is Kind.DATA:
            unnamed.append(path)
            continue
        real = os.path.realpath(path) if os.path.islink(path) else path
        if real.startswith(inside) and found.get(real) is not Kind.DOTENV:
            found[real] = kind
    nearest_the_top = sorted(unnamed, key=lambda path: path.count("/"))[:MAX_SAMPLED_FILES]
    return dict.fromkeys(filter(_starts_with_a_key, nearest_the_top), Kind.KEY) | found


def _starts_with_a_key(path: str) -> bool:
    return has_private_key(read_regular(path, _SAMPLE_BYTES).decode("latin-1"))


def open_regular(path: str) -> int | None:
    """None for what is gone or is no plain file. Raises PermissionError."""
    try:
        descriptor = open_exact(path)
    except PermissionError:
        raise
    except OSError:
        return None
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        return descriptor
    os.close(descriptor)
    return None


def read_all(descriptor: int, limit: int = MAX_FILE_BYTES + 1) -> bytes:
    return os.pread(descriptor, min(os.fstat(descriptor).st_size, limit), 0)


def read_regular(path: str, limit: int = MAX_FILE_BYTES + 1) -> bytes:
    try:
        descriptor = open_regular(path)
    except PermissionError:
        return b""
    if descriptor is None:
        return b""
    with closing_fd(descriptor):
        return read_all(descriptor, limit)


def example_values(path: str) -> set[str]:
    """What the examples beside a `.env` give as values is no secret."""
    folder = os.path.dirname(path)
    text = b"\n".join(read_regular(f"{folder}/{name}") for name in _EXAMPLES).decode("latin-1")
    return {text[secret.start : secret.end] for secret in find_secrets(text, Kind.DOTENV)}


def other_names(root: str, inodes: dict[int, Kind]) -> dict[str, Kind]:
    if not inodes:
        return {}
    entries = walk(root, everything=True)
    return {entry.path: inodes[entry.inode()] for entry in entries if entry.inode() in inodes}
