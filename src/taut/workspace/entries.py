"""Every entry of a workspace, most of them left in the store until they are asked for.

A run touches few folders. Of each other one, memory holds only a `Listing`, which is enough for a
walk to see that its files are as they were.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, NamedTuple, Self

from taut.paths import name_of, parent
from taut.workspace.entry import Entry

type Field = Literal["inode", "content"]


class Listing(NamedTuple):
    """All that a folder holds but its subfolders, in the order of the names."""

    names: str
    stamps: bytes

    @classmethod
    def of(cls, names: Iterable[str], stamps: Iterable[int]) -> Self:
        return cls("/".join(names), array("q", stamps).tobytes())

    def paths(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in self.names.split("/")]

    @property
    def files(self) -> int:
        return self.names.count("/") + 1


class Entries:
    """By absolute path. Folders are always loaded; `fetch` and `search` ask the store for files."""

    def __init__(
        self,
        loaded: dict[str, Entry],
        shelved: dict[str, Listing],
        fetch: Callable[[Iterable[str]], dict[str, Entry]],
        search: Callable[[Field, Iterable[object]], Iterable[str]],
    ) -> None:
        self.loaded: dict[str, Entry] = {}
        # The folders whose files are not loaded.
        self.shelved = shelved
        self._fetch, self._search = fetch, search
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        self._add(loaded)

    def _add(self, entries: dict[str, Entry]) -> None:
        self.loaded |= entries
        for path in entries:
            self._children[parent(path)].add(path)

    def load(self, folder: str) -> None:
        if listing := self.shelved.get(folder):
            self._add(self._fetch(listing.paths(folder)))
            del self.shelved[folder]

    def get(self, path: str) -> Entry | None:
        if path not in self.loaded and self.shelved:
            self.load(parent(path))
        return self.loaded.get(path)

    def __contains__(self, path: str) -> bool:
        return self.get(path) is not None

    def __getitem__(self, path: str) -> Entry:
        return self.get(path) or self.loaded[path]

    def __setitem__(self, path: str, entry: Entry) -> None:
        self.load(folder := parent(path))
        self.loaded[path] = entry
        self._children[folder].add(path)

    def pop(self, path: str) -> Entry | None:
        self.load(folder := parent(path))
        if siblings := self._children.get(folder):
            siblings.discard(path)
            if not siblings:
                del self._children[folder]
        return self.loaded.pop(path, None)

    def children(self, folder: str) -> set[str]:
        self.load(folder)
        return self.loaded_children(folder)

    def loaded_children(self, folder: str) -> set[str]:
        return self._children.get(folder, set())

    def having(self, field: Field, values: Collection[object]) -> dict[str, Entry]:
        for path in self._search(field, values) if self.shelved else ():
            self.load(parent(path))
        return {path: e for path, e in self.loaded.items() if getattr(e, field) in values}

    def leaves(self) -> Iterator[str]:
        """The path of all that is no folder. It loads nothing."""
        shelved, loaded = self.shelved.copy(), self.loaded.copy()
        yield from (path for path, entry in loaded.items() if not entry.is_folder)
        for folder, listing in shelved.items():
            yield from listing.paths(folder)

    def listings(self) -> Iterator[tuple[str, Listing]]:
        """Of each loaded folder that a later run may leave shelved."""
        for folder, children in self._children.items():
            if folder in self.shelved:
                continue
            files = {
                name_of(path): entry
                for path in sorted(children)
                if not (entry := self.loaded[path]).is_folder
            }
            # Each run must know of every socket and FIFO, to cover it.
            if files and all(entry.is_file or entry.is_link for entry in files.values()):
                yield folder, Listing.of(files, (entry.stamp for entry in files.values()))
