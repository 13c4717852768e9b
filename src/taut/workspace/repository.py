"""One git repository in one state of the workspace, read from the store's copies without git."""

import os
import re
import struct
from bisect import bisect_left
from functools import cached_property

from taut.paths import ancestors, relative
from taut.workspace import names
from taut.workspace.blobs import blob_ids
from taut.workspace.entry import Entry, State
from taut.workspace.reach import Reach
from taut.workspace.site import Site

OBJECT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_REF_FILES = ("HEAD", "packed-refs", "refs", "reftable", "logs/refs/stash")
_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
_INDEX_LIMIT = 1 << 30


def holds_refs(inner: str) -> bool:
    """Whether this path in a git folder says what the refs are."""
    return (inner in _REF_FILES or inner.partition("/")[0] in _REF_FILES) and not inner.endswith(
        ".lock"
    )


class Repository:
    def __init__(
        self, site: Site, state: State, reach: Reach, git_dir: str, work_tree: str = ""
    ) -> None:
        self.git_dir, self.work_tree = git_dir, work_tree
        self.common_dir = reach.common_dir(git_dir)
        self._site, self._state = site, state

    def git(self, *arguments: str, lines: list[str] | None = None) -> bytes | None:
        """Ask git about the repository as it is on disk."""
        here = self.git_dir if f"{self.git_dir}/HEAD" in self._site.tree.now else self.common_dir
        feed = "".join(line + "\n" for line in lines or ()).encode(errors="surrogateescape")
        return self._site.git.run(here, *arguments, input=feed)

    def look_up(self, queries: list[str]) -> list[str | None]:
        """The object that each name such as `COMMIT:path` stands for, if git has it."""
        askable = [query for query in queries if "\n" not in query and not query.endswith("\r")]
        output = askable and self.git("cat-file", "--batch-check=%(objectname)", lines=askable)
        answers = dict(zip(askable, (output or b"").decode("latin-1").split("\n"), strict=False))
        found = (answers.get(query, "") for query in queries)
        return [answer if OBJECT_ID.fullmatch(answer) else None for answer in found]

    def files_in(self, commit: str) -> dict[str, str]:
        """The blob of each of a commit's regular files that holds more than a line's end."""
        listing = os.fsdecode(self.git("ls-tree", "-rlz", "--full-tree", commit) or b"")
        found = re.findall(r"(?:^|(?<=\0))100\d+ blob (\w+) +(\d+)\t([^\0]+)", listing)
        return {path: blob for blob, size, path in found if int(size) > 2}

    def inner(self, path: str) -> str:
        return relative(path, self.work_tree)

    def entry(self, name: str) -> Entry | None:
        return self._state(f"{self.git_dir}/{name}")

    def text(self, name: str) -> str:
        return self._site.contents.text(self.entry(name))

    def common_text(self, name: str) -> str:
        return self._site.contents.text(self._state(f"{self.common_dir}/{name}"))

    @property
    def unfinished(self) -> bool:
        """In the middle of a rebase, merge, cherry-pick or revert."""
        return any(map(self.entry, names.UNFINISHED))

    @cached_property
    def refs(self) -> dict[str, str]:
        """Each ref's text: an object, `ref: NAME`, or whatever a command left there."""
        if tables := self._state(f"{self.common_dir}/reftable/tables.list"):
            return self._listed_refs(tables)
        packed = re.findall(r"(?m)^(\w+) (refs/.+)$", self.common_text("packed-refs"))
        refs = {name: value for value, name in packed}
        pending = [f"{self.common_dir}/refs"]
        while pending:
            entry = self._state(path := pending.pop())
            if entry and entry.is_folder:
                pending += self._site.tree.ever_in(path)
            elif entry and not path.endswith(".lock"):
                refs[relative(path, self.common_dir)] = self._site.contents.text(entry).strip()
        return refs | {"HEAD": self.text("HEAD").strip()}

    def _listed_refs(self, tables: Entry) -> dict[str, str]:
        """A reftable is binary: git lists it while it is on disk, and the list is kept."""
        own = self.entry("reftable/tables.list") or tables
        version = f"{tables.content} {own.content}"[::2]
        kept = self._site.store.note("reftable", self.git_dir) or {}
        if version not in kept:
            lines = (self.git("show-ref", "--head") or b"").decode(errors="replace").splitlines()
            refs = {name: value for value, name in (line.split(" ", 1) for line in lines)}
            kept = dict(list(kept.items())[-1:]) | {version: refs}
            self._site.store.set_note("reftable", self.git_dir, kept)
        return dict(kept[version])

    @cached_property
    def head(self) -> str | None:
        value = self.refs.get("HEAD", "")
        for _ in range(5):
            value = self.refs.get(value[4:].strip(), "") if value.startswith("ref:") else value
        return value if OBJECT_ID.fullmatch(value) else None

    @cached_property
    def stashes(self) -> set[str]:
        logged = re.findall(r"(?m)^\w+ (\w+) ", self.common_text("logs/refs/stash"))
        found = (*logged, self.refs.get("refs/stash", ""), *map(self.text, _AUTOSTASHES))
        return {name.strip() for name in found if OBJECT_ID.fullmatch(name.strip())}

    @cached_property
    def tips(self) -> set[str]:
        return {value for value in self.refs.values() if OBJECT_ID.fullmatch(value)} | self.stashes

    @cached_property
    def algorithm(self) -> str:
        named = re.search(r"(?mi)^\s*objectformat\s*=\s*sha256", self.common_text("config"))
        return "sha256" if named else "sha1"

    def blob_ids(self, data: bytes) -> list[str]:
        return blob_ids(data, self.algorithm)

    def has_object(self, name: str) -> bool:
        """Whether it is stored here at all, reachable or not."""
        if self._state(f"{self.common_dir}/objects/{name[:2]}/{name[2:]}"):
            return True
        wanted = bytes.fromhex(name)
        for path in self._site.tree.ever_in(f"{self.common_dir}/objects/pack"):
            if path.endswith(".idx") and (entry := self._state(path)):
                with self._site.contents.mapped(entry) as index:
                    if _is_listed(wanted, index):
                        return True
        return False

    def has_large_file(self, content: str) -> bool:
        """Git LFS names its copies as the store does."""
        kept = f"{self.common_dir}/lfs/objects/{content[:2]}/{content[2:4]}/{content}"
        return bool((entry := self._state(kept)) and entry.content == content)

    @cached_property
    def index(self) -> bytes:
        return self._site.contents.of(self.entry("index"), _INDEX_LIMIT) or b""


def repository_of(path: str, state: State, reach: Reach) -> tuple[str, str] | None:
    """The git folder and work tree that a path belongs to."""
    for folder in ancestors(path):
        if state(f"{folder}/.git"):
            git_dir = reach.git_dir_named(f"{folder}/.git")
            if git_dir in reach.git_dirs:
                return git_dir, folder
    return None


def _is_listed(wanted: bytes, index: bytes) -> bool:
    """Search a pack's index: a header of 1,032 bytes, then the sorted names."""
    if len(index) < 1032 or index[:4] != b"\xfftOc":
        return False
    width = len(wanted)
    (count,) = struct.unpack(">I", index[1028:1032])

    def name_at(position: int) -> bytes:
        return index[1032 + position * width : 1032 + (position + 1) * width]

    return name_at(bisect_left(range(count), wanted, key=name_at)) == wanted
