"""Absolute, normal paths as plain strings: pathlib is too slow for a whole tree."""

import os
from collections.abc import Iterator
from pathlib import Path

type AnyPath = str | Path

# As in the kernel.
MAX_LINKS = 40


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """From the parent upwards."""
    while path := parent(path):
        yield path


def lineage(path: str) -> list[str]:
    """The path, then each folder above it, the root included."""
    return [path] if path == "/" else [path, *ancestors(path), "/"]


def within(path: AnyPath, *folders: AnyPath) -> bool:
    """Whether the path is one of the folders, or lies below one."""
    inside = f"{path}/"
    for folder in folders:  # noqa: SIM110 - any() would double the time of a hot function
        if inside.startswith(f"{folder}".rstrip("/") + "/"):
            return True
    return False


def relative(path: str, root: str) -> str:
    """Paths outside the root, such as a worktree's git folder, stay absolute."""
    return path.removeprefix(root + "/")


def trace_links(path: AnyPath) -> tuple[str, dict[str, str]]:
    """Resolve a path hop by hop: its real path, and each link on the way with its target."""
    links: dict[str, str] = {}
    real, pending, hops = "/", str(path).split("/")[::-1], 0
    while pending and hops <= MAX_LINKS:
        step = os.path.normpath(os.path.join(real, pending.pop()))
        try:
            target = links[step] = os.readlink(step)
        except OSError:
            real = step
            continue
        hops += 1
        real = "/" if target.startswith("/") else real
        pending += target.split("/")[::-1]
    return real, links
