"""The loss gate: which of the user's files a call left missing, empty or reset, beyond git's reach.

A file is the user's while its entry has a lineage. The lineage follows it through the agent's
edits and moves, and waits for it while a stash or the index is all that holds its content.
"""

from collections import defaultdict

from taut.workspace import names
from taut.workspace.entry import Change, Entry, leaf, same_content
from taut.workspace.holdings import Holdings
from taut.workspace.ledger import Ledger
from taut.workspace.moves import bare_lines, find_moves
from taut.workspace.repository import Repository
from taut.workspace.wreck import stop_treasuring, treasure

_LINEAGE_LENGTH = 12


def descend(lineage: str, content: str | None) -> str:
    """The lineage after an edit: the user's version, then the agent's latest."""
    versions = lineage.split()
    if not versions or not content:
        return lineage
    if content in versions:
        return " ".join(versions[: versions.index(content) + 1])
    return " ".join([versions[0], *[*versions[1:], content][1 - _LINEAGE_LENGTH :]])


class LossGate:
    """One review's verdict. `lineages` says whose each changed file is, if it stands."""

    def __init__(
        self, ledger: Ledger, changes: list[Change], bulk: set[str], wrecked: set[str]
    ) -> None:
        self.lost: dict[str, Entry] = {}
        self.moves: dict[str, str] = {}
        self.stashed: set[str] = set()
        self.lineages: dict[str, str] = {}
        self._ledger, self._wrecked = ledger, wrecked
        self._tree, self._store, self._contents, _ = ledger.site
        self._holdings: dict[Repository, Holdings] = {}
        self._judge(changes, bulk)
        self._recall_parked()
        self.lost = {path: self._last_copy(entry) for path, entry in self.lost.items()}

    def _judge(self, changes: list[Change], bulk: set[str]) -> None:
        users = [c for c in changes if (before := leaf(c.before)) and before.lineage]
        for path, before, after in users:
            if before and after and not after.is_folder:
                self.lineages[path] = descend(before.lineage, after.content)
        suspects = [change for change in users if self._is_suspect(change)]
        moves = self.moves = find_moves(self._ledger, suspects, changes, bulk)
        groups: defaultdict[Holdings | None, list[Change]] = defaultdict(list)
        for change in suspects:
            self.lineages[change.path] = ""
            if change.path not in moves and not self._is_compiled(change.before):
                groups[self._holdings_for(change.path)].append(change)
        for path, before, _ in suspects:
            target = moves.get(path)
            if before and target and not (entry := self._tree.now[target]).lineage:
                self.lineages[target] = descend(before.lineage, entry.content)
        for holdings, group in groups.items():
            for path, before, _ in self._beyond_git(holdings, group) if holdings else group:
                assert before
                self.lost[path] = before
        # Putting a file back would overwrite what was moved onto it.
        for path, before, _ in suspects:
            if before and moves.get(path) in self.lost:
                self.lost[path] = before
        changed = {change.path: change for change in changes}
        for path in [*self.lost]:
            # A database comes back with its journals or not at all.
            for journal in (changed.get(path + suffix) for suffix in names.JOURNALS):
                if journal and journal.before:
                    self.lost[journal.path] = journal.before

    def _last_copy(self, entry: Entry) -> Entry:
        """A live process can take a file away between the look at it and its copying."""
        versions = (entry._replace(content=name) for name in reversed(entry.lineage.split()))
        return next(filter(self._contents.has, (entry, *versions)), entry)

    def _holdings_for(self, path: str) -> Holdings | None:
        before = self._ledger.repository(path, before=True)
        if before is None or before.common_dir in self._wrecked:
            return None
        if before not in self._holdings:
            present = f"{before.git_dir}/HEAD" in self._tree.now
            git_dir = before.git_dir if present else before.common_dir
            now = self._ledger.repository_at(git_dir, before.work_tree, before=False)
            self._holdings[before] = Holdings(before, now)
        return self._holdings[before]

    def _is_suspect(self, change: Change) -> bool:
        """Missing, empty, or replaced by something that git already had."""
        path, before, after = change.path, change.before, leaf(change.after)
        if not before or not before.size or same_content(before, after):
            return False
        if after is None or not (after.is_file or before.is_link):
            return True
        if after.content and after.content == before.lineage.split()[0]:
            return False
        data = self._contents.of(after)
        if data is None or before.is_link:
            return after.size == 0
        if not data.strip(b" \t\r\n\0"):
            return True
        repository = self._ledger.repository(path, before=True)
        if repository is None:
            return False
        holdings = self._holdings_for(path)
        reset = holdings and any(command == "reset" for _, command in holdings.moves_of_head)
        known = repository.has_object
        if holdings and reset and holdings.now.head != repository.head:
            known = holdings.now.has_object
        if not any(map(known, repository.blob_ids(data))):
            return False
        # A formatter may bring a file back to what was committed.
        return _squeezed(data) != _squeezed(self._contents.of(before) or b"")

    def _is_compiled(self, entry: Entry | None) -> bool:
        if not (entry and entry.is_file and entry.mode & 0o111):
            return False
        with self._contents.mapped(entry) as data:
            return data[:4] == b"\x7fELF"

    def _beyond_git(self, holdings: Holdings, changes: list[Change]) -> list[Change]:
        """Cheapest question first: most files that vanish are in the commit that was out."""
        git = holdings.now
        blobs = {change: self._blobs(git, change.before) for change in changes}
        heads = [head for head in dict.fromkeys((holdings.before.head, git.head)) if head]
        for head in heads:
            answers = git.look_up([f"{head}:{git.inner(change.path)}" for change in blobs])
            pairs = zip(blobs.items(), answers, strict=True)
            rest = {change: known for (change, known), blob in pairs if blob not in known}
            if len(rest) < len(blobs):
                treasure(self._store, git, [head])
            blobs = rest
        for commit in holdings.made if blobs else ():
            # Edited and then committed or stashed, all in this call.
            saved = git.files_in(commit)
            for change, known in blobs.items():
                blob = saved.get(git.inner(change.path))
                if blob and not holdings.before.has_object(blob):
                    known.append(blob)
                    treasure(self._store, git, {commit} - git.stashes)
        beyond = []
        for change, candidates in blobs.items():
            assert change.before
            stored = [blob for blob in candidates if git.has_object(blob)]
            if any(map(git.has_large_file, change.before.lineage.split())):
                continue
            if fleeting := [blob for blob in stored if blob in holdings.fleeting]:
                left = change.after and change.after.content
                self._store.set_note(
                    "parked", change.path, [change.before, fleeting[-1], left, *heads]
                )
                self.stashed.add(change.path)
            kept = fleeting or [blob for blob in stored if blob in holdings.reachable]
            treasure(self._store, git, kept[-1:])
            if not kept:
                beyond.append(change)
        return beyond

    def _blobs(self, repository: Repository, entry: Entry | None) -> list[str]:
        texts = map(self._contents.read, entry.lineage.split() if entry else ())
        return [blob for text in texts if text is not None for blob in repository.blob_ids(text)]

    def _recall_parked(self) -> None:
        """Work that an earlier call stashed is the user's again when it returns, or lost if the
        stash is dropped first."""
        for path, (fields, blob, left, *heads) in self._store.notes("parked").items():
            if path in self.stashed or path in self.lost:
                continue
            parked, entry = Entry(*fields), leaf(self._tree.now.get(path))
            home: str | None = path
            if not same_content(entry, parked):
                holdings = self._holdings_for(path)
                if holdings is None or not holdings.changed or blob in holdings.fleeting:
                    continue
                twins = iter(self._tree.now.having("content", {parked.content}))
                back = blob in self._blobs_now(holdings.now, entry)
                back = back or self._carries(path, parked, left, holdings.now, heads)
                home = next(twins, path if back else None)
                if home is None and blob not in holdings.reachable:
                    self.lost[path] = parked
            if (home or path in self.lost) and (repository := self._ledger.repository(path)):
                stop_treasuring(self._store, repository, blob)
            if home:
                self.lineages[home] = descend(parked.lineage, self._tree.now[home].content)
            self._store.set_note("parked", path, None)

    def _blobs_now(self, repository: Repository, entry: Entry | None) -> list[str]:
        data = self._contents.of(entry)
        return [] if data is None else repository.blob_ids(data)

    def _carries(
        self, path: str, parked: Entry, left: str | None, git: Repository, heads: list[str]
    ) -> bool:
        """Whether the file now there may be the parked work, merged or edited.

        The work is the lines that neither what was `left` in its place nor the `heads` had.
        """
        entry = leaf(self._tree.now.get(path))
        if entry is None or entry.content == left:
            return False
        edited = not self._is_suspect(Change(path, parked, entry))
        # It may have come back and been rewritten, all in this call.
        if edited and not same_content(entry, self._tree.before(path)):
            return True
        texts = [self._contents.of(entry), self._contents.of(parked), self._contents.read(left)]
        texts += (git.git("cat-file", "blob", f"{head}:{git.inner(path)}") for head in heads)
        present, work, *bases = map(bare_lines, texts)
        work = work.difference(*bases)
        if edited:
            return not work or not work.isdisjoint(present)
        return 2 * len(work & present) > len(work)


def _squeezed(data: bytes) -> bytes:
    return data.translate(None, b" \t\r\n").replace(b"'", b'"')
