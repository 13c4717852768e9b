"""Held changes and plans in words. The caller makes the text safe to show."""

import difflib
import os
import stat
from collections.abc import Callable, Iterable, Iterator

from taut.paths import relative
from taut.workspace.entry import Change, Entry, Kind, leaf
from taut.workspace.store import Held

type Reader = Callable[[Entry | None, int], bytes | None]

DIFF_LIMIT = 1 << 20
# Past this many lines, files that are merely deleted are named and not shown.
_DELETED_LINES = 400

KINDS: dict[Kind, str] = {
    "memory": "changes what agents load as instructions",
    "autorun": "changes what this machine runs unasked",
    "loss": "destroys work that git cannot bring back",
}


def files_in(changes: Iterable[Change]) -> list[Change]:
    """The changes to files, or else those to folders."""
    changes = list(changes)
    return [c for c in changes if leaf(c.before) or leaf(c.after)] or changes


def listed(paths: Iterable[str], root: str, most: int = 5) -> str:
    names = [relative(path, root) for path in paths]
    shown = [name if len(name) <= 120 else f"{name[:60]}…{name[-59:]}" for name in names[:most]]
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def paths_of(held: Held) -> list[str]:
    """A wrecked git folder is named once."""
    paths = [change.path for change in files_in(held.changes)]
    if held.kind == "loss":
        paths = ["".join(path.partition("/.git/")[:2]).rstrip("/") for path in paths]
    return list(dict.fromkeys(paths))


def verb(change: Change) -> str:
    return "create" if change.before is None else "delete" if change.after is None else "change"


def diff(changes: Iterable[Change], root: str, read: Reader) -> str:
    lines: list[str] = []
    for change in files_in(changes):
        name = relative(change.path, root).replace("\n", "\\n")
        lines.append(f"{verb(change)} {name}{_mode_note(change)}")
        if change.after or (len(lines) < _DELETED_LINES and "/.git/objects/" not in change.path):
            lines += _hunks(change, read)
    return "\n".join(lines)


def _mode_note(change: Change) -> str:
    old, new = change.before, change.after
    if new and new.is_link:
        return " (a link to:)"
    if old and new and old.mode != new.mode:
        return f" ({stat.filemode(old.mode)} becomes {stat.filemode(new.mode)})"
    return " (executable)" if new and new.is_file and new.mode & 0o111 else ""


def _hunks(change: Change, read: Reader) -> Iterator[str]:
    sides = (leaf(change.before), leaf(change.after))
    old, new = (read(side, DIFF_LIMIT) if side else b"" for side in sides)
    # A script is shown even with a NUL in it, which would otherwise hide it from its reviewer.
    if old is None or new is None or (old + new).count(0) > 8 + len(old + new) // 100:
        sizes = " to ".join(f"{side.size if side else 0:,}" for side in sides)
        yield f"  NOT SHOWN, as it is binary or large: {sizes} bytes"
        return
    texts = [
        os.fsdecode(data).removesuffix("\n").split("\n") if data else [] for data in (old, new)
    ]
    yield from list(difflib.unified_diff(texts[0], texts[1], lineterm=""))[2:]
