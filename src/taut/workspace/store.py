"""One project's store: the reviewed tree, the steps to undo and the held changes.

It is an SQLite database outside every jail, shared by the project's runs and worktrees. All use of
it is inside `locked()`, which is one transaction, so a kill leaves the state of the last review.
"""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from taut.errors import TautError
from taut.policy.locations import make_private, project_dir
from taut.policy.workspace import Workspace
from taut.workspace import shelf
from taut.workspace.contents import MB, Contents
from taut.workspace.entry import Change, Entry, Kind

FORMAT_VERSION = 3
# Disk space set aside, so that a command that fills the disk can still be reviewed.
RESERVE = 4 * MB

_SCHEMA = """
CREATE TABLE contents (name TEXT UNIQUE, data BLOB);
CREATE TABLE steps (id INTEGER PRIMARY KEY, root BLOB, run, turn, time, unsure, change);
CREATE TABLE held (id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB, time, kind, unsure, state,
    changes);
CREATE TABLE notes (topic, key BLOB, value, PRIMARY KEY (topic, key)) WITHOUT ROWID;
"""

type HeldState = Literal["waiting", "applied", "dropped"]


class Held(NamedTuple):
    id: int
    time: float
    kind: Kind
    # Made while only a background process was alive, so it may be the user's own.
    unsure: bool
    state: HeldState
    changes: list[Change]


class Step(NamedTuple):
    run: str
    turn: str
    time: float
    unsure: bool
    change: Change


def store_folder(workspace: Workspace) -> Path:
    """Worktrees and submodules write one git folder, so they share its project's store."""
    root, common = workspace.root, workspace.common_dir
    if common is None or common.is_relative_to(root):
        return project_dir(root) / "guard"
    project = f"{common}/".partition("/.git/")[0].removesuffix("/.bare/")
    return project_dir(Path(project)) / "guard"


def open_database(path: Path, schema: str) -> sqlite3.Connection:
    try:
        database = sqlite3.connect(path, timeout=60, check_same_thread=False)
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise TautError(f"{path} was written by a newer taut (format {version}). Upgrade taut.")
        if version < FORMAT_VERSION:
            database.executescript(
                "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL;"
                "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
                f"{schema.replace('CREATE TABLE', 'CREATE TABLE IF NOT EXISTS')}"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            )
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute(f"PRAGMA journal_size_limit = {4 * MB}")
        database.execute("PRAGMA wal_autocheckpoint = 200")
        # Leaving the log for the next run saves two disk flushes at each exit.
        database.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
    except sqlite3.Error as error:
        raise unusable(path, error) from error
    return database


def unusable(path: Path, error: Exception) -> TautError:
    return TautError(
        f"The workspace guard cannot use {path}: {error}. Free some disk space, or, if the store "
        "is damaged, move it away; held changes and undo history are in it."
    )


def as_entry(fields: Sequence[Any] | None) -> Entry | None:
    return Entry(*fields) if fields else None


def _as_change(fields: Sequence[Any]) -> Change:
    return Change(fields[0], as_entry(fields[1]), as_entry(fields[2]))


class Store:
    def __init__(self, workspace: Workspace, limit_mb: int) -> None:
        self.folder = make_private(store_folder(workspace))
        self._root = os.fsencode(workspace.root)
        self._lock = os.open(self.folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        try:
            self._database = open_database(self.folder / "store.db", _SCHEMA + shelf.SCHEMA)
            with suppress(OSError):
                os.posix_fallocate(self._lock, 0, RESERVE)
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)
        self.shelf = shelf.Shelf(self._database)
        self.contents = Contents(self._database, str(self.folder / "contents"), limit_mb * MB)

    @contextmanager
    def locked(self) -> Iterator[None]:
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        try:
            with self._database:
                yield
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)

    def commit(self) -> None:
        self._database.commit()

    def release_reserve(self) -> None:
        os.ftruncate(self._lock, 0)

    def close(self) -> None:
        self._database.close()
        os.close(self._lock)

    def note(self, topic: str, key: str) -> Any:
        query = "SELECT value FROM notes WHERE topic = ? AND key = ?"
        row = self._database.execute(query, (topic, os.fsencode(key))).fetchone()
        return json.loads(row[0]) if row else None

    def notes(self, topic: str) -> dict[str, Any]:
        rows = self._database.execute("SELECT key, value FROM notes WHERE topic = ?", (topic,))
        return {os.fsdecode(key): json.loads(value) for key, value in rows}

    def set_note(self, topic: str, key: str, value: object) -> None:
        """None removes the note."""
        where = (topic, os.fsencode(key))
        if value is None:
            self._database.execute("DELETE FROM notes WHERE topic = ? AND key = ?", where)
        else:
            self._database.execute("REPLACE INTO notes VALUES (?,?,?)", (*where, json.dumps(value)))

    def add_steps(self, run: str, turn: str, changes: Iterable[Change], *, unsure: bool) -> None:
        now = time.time()
        self._database.executemany(
            "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            ((self._root, run, turn, now, unsure, json.dumps(change)) for change in changes),
        )

    def last_run(self, only: str | None = None) -> str | None:
        """The run that last changed something here."""
        query = "SELECT run FROM steps WHERE root = ? AND run = coalesce(?, run) ORDER BY id DESC"
        row = self._database.execute(f"{query} LIMIT 1", (self._root, only)).fetchone()
        return row[0] if row else None

    def last_steps(self, run: str, *, whole: bool) -> list[Step]:
        """In order: a run's steps, or those of the last turn in which it changed something."""
        rows = self._database.execute(
            "SELECT run, turn, time, unsure, change FROM steps WHERE run = :run AND (:whole OR"
            " turn = (SELECT turn FROM steps WHERE run = :run ORDER BY id DESC LIMIT 1))"
            " ORDER BY id",
            {"run": run, "whole": whole},
        )
        return [Step(r, t, when, bool(u), _as_change(json.loads(c))) for r, t, when, u, c in rows]

    def hold(self, kind: Kind, changes: list[Change], *, unsure: bool) -> Held:
        """A change that is tried again stays one item."""

        def outline(changes: list[Change]) -> list[object]:
            return [(path, after and (after.mode, after.content)) for path, _, after in changes]

        for held in self.held("waiting", latest=20):
            if held.kind == kind and outline(held.changes) == outline(changes):
                query = "UPDATE held SET changes = ? WHERE id = ?"
                self._database.execute(query, (json.dumps(changes), held.id))
                return held._replace(changes=changes, unsure=unsure)
        now = time.time()
        added = self._database.execute(
            "INSERT INTO held VALUES (NULL, ?, ?, ?, ?, 'waiting', ?)",
            (self._root, now, kind, unsure, json.dumps(changes)),
        )
        return Held(added.lastrowid or 0, now, kind, unsure, "waiting", changes)

    def withdraw(self, number: int) -> None:
        """For an item that was never put back, and that a later one covers."""
        self._database.execute("DELETE FROM held WHERE id = ?", (number,))

    def held(self, state: HeldState, latest: int = -1) -> list[Held]:
        rows = self._database.execute(
            "SELECT id, time, kind, unsure, changes FROM held WHERE root = ? AND state = ?"
            " ORDER BY id DESC LIMIT ?",
            (self._root, state, latest),
        ).fetchall()
        return [
            Held(number, when, kind, bool(unsure), state, [*map(_as_change, json.loads(changes))])
            for number, when, kind, unsure, changes in reversed(rows)
        ]

    def set_state(self, held: Held, state: HeldState) -> None:
        self._database.execute("UPDATE held SET state = ? WHERE id = ?", (state, held.id))

    def tidy(self) -> None:
        """Drop copies that nothing needs; near the limit, the oldest history too.

        The latest turn and the changes that wait for review are never dropped.
        """
        size, target = self.contents.size(), self.contents.limit * 3 // 4
        swept = self.note("store", "swept")
        if swept is not None and size <= swept + min(swept + 16 * MB, self.contents.limit // 10):
            return
        if swept is not None or size > target:
            self.contents.sweep(self._wanted())
        while self.contents.size() > target and self._forget_older_half():
            self.contents.sweep(self._wanted())
        self.set_note("store", "swept", self.contents.size())

    def _forget_older_half(self) -> bool:
        run = self._database.execute
        turns = run("SELECT turn, max(time) FROM steps GROUP BY turn ORDER BY max(id)").fetchall()
        older = turns[: len(turns) // 2]
        self._database.executemany("DELETE FROM steps WHERE turn = ?", (row[:1] for row in older))
        cutoff = older[-1][1] if older else time.time()
        decided = run("DELETE FROM held WHERE state != 'waiting' AND time <= ?", (cutoff,))
        return bool(older or decided.rowcount)

    def _wanted(self) -> set[str]:
        run = self._database.execute
        wanted = set()
        for content, lineage in run("SELECT content, lineage FROM files"):
            wanted.update(f"{content or ''} {lineage}".split())
        # Every name in a record is a JSON string, alone or in a lineage.
        for (text,) in run(
            "SELECT change FROM steps UNION ALL SELECT changes FROM held"
            " UNION ALL SELECT value FROM notes"
        ):
            wanted.update(text.replace('"', " ").split())
        return wanted
