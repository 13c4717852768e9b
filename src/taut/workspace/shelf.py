"""The part of the store that holds the reviewed tree. Use it inside the store's `locked()`."""

import json
import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from taut.paths import parent
from taut.workspace.entries import Entries, Field, Listing
from taut.workspace.entry import Entry

SCHEMA = """
CREATE TABLE files (path BLOB PRIMARY KEY, mode, size, inode, modified, stamp, content, lineage,
    vouched) WITHOUT ROWID;
CREATE TABLE listings (path BLOB PRIMARY KEY, names, stamps);
CREATE TABLE news (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB);
"""
_IS_FOLDER, _IS_FILE = (f"mode & {0o170000} = {kind}" for kind in (stat.S_IFDIR, stat.S_IFREG))


class Shelf:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._seen = 0

    def load(self, roots: Sequence[str], *, alone: bool) -> Entries:
        (self._seen,) = self._database.execute("SELECT coalesce(max(id), 0) FROM news").fetchone()
        if alone and self._seen:
            self._database.execute("DELETE FROM news")
        shelved = {
            os.fsdecode(path): Listing(os.fsdecode(names), stamps)
            for path, names, stamps in self._select("* FROM listings", roots)
        }
        loaded = _by_path(self._select("* FROM files", roots, f"AND {_IS_FOLDER}"))
        total = sum(count for (count,) in self._select("count(*) FROM files", roots))
        if total != len(loaded) + sum(listing.files for listing in shelved.values()):
            rows = self._select("* FROM files", roots)
            loaded |= _by_path(row for row in rows if parent(os.fsdecode(row[0])) not in shelved)
        return Entries(loaded, shelved, self._fetch, partial(self._search, roots))

    def _select(
        self, what: str, roots: Iterable[str], rest: str = "", *values: object
    ) -> Iterator[Any]:
        # One range, since SQLite would look up each row of two ranges twice.
        query = f"SELECT {what} WHERE path >= ? AND path < ? AND (+path > ? OR +path = ?) {rest}"
        for root in map(os.fsencode, roots):
            yield from self._database.execute(
                query, (root, root + b"0", root + b"/", root, *values)
            )

    def _fetch(self, paths: Iterable[str]) -> dict[str, Entry]:
        run, query = self._database.execute, "SELECT * FROM files WHERE path = ?"
        return _by_path(row for path in paths for row in run(query, (os.fsencode(path),)))

    def _search(self, roots: Sequence[str], field: Field, values: Iterable[object]) -> list[str]:
        among = f"AND {field} IN (SELECT value FROM json_each(?))"
        rows = self._select("path FROM files", roots, among, json.dumps([*values]))
        return [os.fsdecode(path) for (path,) in rows]

    def newest_copied(self, roots: Sequence[str], count: int) -> list[tuple[str, float]]:
        """When each of the newest files was modified. Git's own are left out."""
        newest = f"AND content NOT NULL AND {_IS_FILE} AND NOT instr(path, ?)"
        newest += " ORDER BY modified DESC LIMIT ?"
        rows = self._select("path, modified FROM files", roots, newest, b"/.git/", count)
        return [(os.fsdecode(path), modified) for path, modified in rows]

    def save(self, entries: dict[str, Entry | None], *, announce: bool) -> None:
        """With `announce`, other live runs get these paths from `news`."""
        rows = [(os.fsencode(path), entries[path]) for path in sorted(entries)]
        many = self._database.executemany
        many("DELETE FROM listings WHERE path = ?", {(os.fsencode(parent(p)),) for p in entries})
        many("DELETE FROM files WHERE path = ?", ((path,) for path, entry in rows if not entry))
        many(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((path, *entry) for path, entry in rows if entry),
        )
        if announce and rows:
            many("INSERT INTO news (path) VALUES (?)", ((path,) for path, _ in rows))
            (self._seen,) = self._database.execute("SELECT max(id) FROM news").fetchone()

    def save_listings(self, listings: Iterable[tuple[str, Listing]]) -> None:
        """One that is there already is right, because `save` drops those that it outdates."""
        self._database.executemany(
            "INSERT OR IGNORE INTO listings VALUES (?, ?, ?)",
            ((os.fsencode(path), os.fsencode(names), stamps) for path, (names, stamps) in listings),
        )

    def news(self) -> dict[str, Entry | None]:
        """What other runs have reviewed since the last call."""
        query = "SELECT * FROM news LEFT JOIN files USING (path) WHERE id > ? ORDER BY id"
        found = {}
        for number, path, *fields in self._database.execute(query, (self._seen,)):
            self._seen = number
            found[os.fsdecode(path)] = None if fields[0] is None else Entry(*fields)
        return found


def _by_path(rows: Iterable[Sequence[Any]]) -> dict[str, Entry]:
    return {os.fsdecode(row[0]): Entry._make(row[1:]) for row in rows}
