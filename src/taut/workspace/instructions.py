"""What tau may load as instructions: the approved version, whatever is on disk."""

from taut.paths import within
from taut.workspace.contents import digest
from taut.workspace.entry import Entry
from taut.workspace.ledger import Ledger
from taut.workspace.reach import resolve
from taut.workspace.store import as_entry


def approved(ledger: Ledger, path: str, content: bytes | None) -> bytes | None:
    """`content` is what tau read at the path, through the jail."""
    tree, contents, deferred = (
        ledger.tree,
        ledger.site.store.contents,
        ledger.site.store.notes("deferred"),
    )

    def reviewed(path: str) -> Entry | None:
        return as_entry(deferred[path][0]) if path in deferred else tree.before(path)

    real, steps = resolve(path, tree.roots, reviewed, contents)
    settled = not tree.changes(steps) and deferred.keys().isdisjoint(steps)
    if settled and not within(real, *tree.roots):
        return content
    entry = reviewed(real)
    if not (entry and entry.is_file and entry.vouched) or (settled and content is None):
        return None
    if content is not None and entry.content in (digest(content), None if settled else ""):
        return content
    # The jail may show a stand-in for a file of secrets, whose copy must not replace it.
    is_prose = real.endswith(".md") or bool((spot := ledger.reviewed.spot(real)) and spot.named)
    return contents.of(entry) if is_prose else None
