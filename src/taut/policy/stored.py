"""Grants that the user chose to keep, stored outside every workspace."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from taut.files import locked, read_versioned, write_versioned
from taut.policy.locations import make_private, state_dir

FORMAT_VERSION = 1


class Grant(NamedTuple):
    """One value of the setting `key`, for one workspace or (None) for all. A switch is "true"."""

    key: str
    value: str
    project: str | None = None


def grants_file() -> Path:
    return state_dir() / "grants.json"


def stored_grants() -> list[Grant]:
    def parse(stored: Any) -> list[Grant]:
        return [Grant(**grant) for grant in stored["grants"]]

    fix = "Mend it, or delete it to drop the stored grants."
    return read_versioned(grants_file(), FORMAT_VERSION, parse, fix) or []


def remember(grant: Grant) -> None:
    with _editing() as grants:
        if grant not in grants:
            grants.append(grant)


def forget(grant: Grant) -> bool:
    with _editing() as grants:
        held = grant in grants
        if held:
            grants.remove(grant)
    return held


@contextmanager
def _editing() -> Iterator[list[Grant]]:
    path = grants_file()
    make_private(path.parent)
    with locked(path.with_suffix(".lock")):
        grants = stored_grants()
        yield grants
        write_versioned(path, FORMAT_VERSION, grants=[grant._asdict() for grant in grants])
