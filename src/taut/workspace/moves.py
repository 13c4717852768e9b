"""Finds where the user's files went, by their content: inodes are reused at once."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from difflib import SequenceMatcher
from importlib import import_module
from io import BytesIO

from taut.paths import name_of
from taut.workspace.contents import digest
from taut.workspace.entry import Change, Entry, leaf
from taut.workspace.ledger import Ledger

_TEXT_LIMIT = 1 << 20
# Bounds the comparison of edited files; exact moves have no limit.
_COMPARED_BYTES = 64 << 20
_SHORT, _SHORT_PAIRS = 512, 400
_WORD = re.compile(rb"\w+|\S")
_ARCHIVES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_FORMATTING = b" \t\r\"'`,;"


def find_moves(
    ledger: Ledger, departed: list[Change], changes: list[Change], bulk: set[str]
) -> dict[str, str]:
    """For each departed content that lives on, whole or edited, the path that has it now."""
    tree = ledger.tree
    sources = {change.path: change.before for change in departed if change.before}
    if not sources:
        return {}
    arrivals = [change.path for change in changes if leaf(change.after)] + [*bulk]
    sizes = {entry.size for entry in sources.values()}
    # The user's own version will do, as when an archive is unpacked again.
    originals = {path: entry.lineage.split()[0] for path, entry in sources.items()}
    wanted = {*originals.values(), *(entry.content for entry in sources.values())} - {None}
    for path in arrivals:
        # Disposable folders are not copied, but what is moved into one is still the user's.
        if (entry := tree.now.get(path)) and not entry.content and entry.size in sizes:
            ledger.copy(path)
    holders: defaultdict[str | None, list[str]] = defaultdict(list)
    for path, entry in tree.now.having("content", wanted).items():
        if not ledger.reach.git_dir_of(path):
            holders[entry.content].append(path)
    uncopied = {(e.inode, e.size): path for path in arrivals if (e := tree.now.get(path))}
    for paths in holders.values():
        paths.sort(key=lambda path: path in tree.was)
    moves = {}
    for path, entry in sources.items():
        if paths := holders[entry.content] or holders[originals[path]]:
            moves[path] = paths.pop() if len(paths) > 1 else paths[0]
        elif not entry.content and (entry.inode, entry.size) in uncopied:
            moves[path] = uncopied[entry.inode, entry.size]
        elif other_form := _packed_or_unpacked(ledger, path, entry):
            moves[path] = other_form
    rest = {path: entry for path, entry in sources.items() if path not in moves}
    targets = set(moves.values())
    others = (change for change in changes if change.path not in targets) if rest else ()
    new = [change for change in others if _is_new_text(ledger, change)]
    moves |= _edited_moves(ledger, rest, new) if rest else {}
    return moves | _short_moves(ledger, {p: rest[p] for p in rest.keys() - moves.keys()}, new)


def _is_new_text(ledger: Ledger, change: Change) -> bool:
    """What came out of git may look like the user's file, but lacks their edits."""
    if ledger.reach.git_dir_of(change.path):
        return False
    data = ledger.site.contents.of(change.after, _TEXT_LIMIT)
    repository = ledger.repository(change.path, before=True)
    if not data or repository is None:
        return bool(data)
    return not any(map(repository.has_object, repository.blob_ids(data)))


def _packed_or_unpacked(ledger: Ledger, path: str, entry: Entry) -> str | None:
    now = ledger.tree.now
    for suffix, module in _ARCHIVES.items():
        if _unpacks_to(ledger, module, now.get(path + suffix), entry):
            return path + suffix
        bare = path.removesuffix(suffix)
        if bare != path and _unpacks_to(ledger, module, entry, now.get(bare)):
            return bare
    return None


def _unpacks_to(ledger: Ledger, module: str, archive: Entry | None, plain: Entry | None) -> bool:
    if plain and plain.content and (packed := ledger.site.contents.of(archive)):
        # Each module has its own errors for a damaged archive.
        with suppress(Exception), import_module(module).open(BytesIO(packed)) as unpacked:
            return digest(unpacked.read(plain.size + 1)) == plain.content
    return False


def _short_moves(ledger: Ledger, sources: dict[str, Entry], new: list[Change]) -> dict[str, str]:
    """One edit may touch most lines of a short file, so those are compared by their words."""
    contents, moves = ledger.site.contents, {}
    created = [(path, after) for path, before, after in new if after and not before]
    for path, entry in sources.items() if len(sources) * len(created) <= _SHORT_PAIRS else ():
        old = _WORD.findall(contents.of(entry, _SHORT) or b"")
        for target, after in created if old else ():
            words = _WORD.findall(contents.of(after, 2 * _SHORT) or b"")
            likeness = SequenceMatcher(None, old, words, autojunk=False).ratio()
            if likeness >= (0.5 if name_of(target) == name_of(path) else 0.7):
                moves[path] = target
    return moves


def _edited_moves(ledger: Ledger, sources: dict[str, Entry], new: list[Change]) -> dict[str, str]:
    """As for git, half of a file's lines make a rename. They may be spread over several files."""
    holders: dict[bytes, str] = {}
    budget = _COMPARED_BYTES
    for path, before, after in new:
        if after and budget > 0:
            budget -= after.size
            holders |= dict.fromkeys(_lines(ledger, after) - _lines(ledger, before), path)
    moves = {}
    for path, entry in sources.items() if holders else ():
        lines, found = _lines(ledger, entry), Counter[str]()
        for line in lines & holders.keys():
            found[holders[line]] += len(line)
        if found and found.total() * 2 >= sum(map(len, lines)):
            moves[path] = found.most_common(1)[0][0]
    return moves


def _lines(ledger: Ledger, entry: Entry | None) -> set[bytes]:
    return bare_lines(ledger.site.contents.of(entry, _TEXT_LIMIT))


def bare_lines(data: bytes | None) -> set[bytes]:
    """Without what a formatter changes."""
    return set((data or b"").translate(None, _FORMATTING).split(b"\n")) - {b""}
