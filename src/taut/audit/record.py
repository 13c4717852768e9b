"""Appends to the record. Threads and concurrent runs take turns under one file lock."""

import fcntl
import os
import time
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from taut.audit import chain
from taut.audit.chain import Entry, Head
from taut.audit.redaction import candidates, redact
from taut.errors import TautError
from taut.policy.locations import make_private

MAX_TEXT = 2000
MAX_ITEMS = 50
MAX_DEPTH = 5


class Record:
    """One run's pen. Set `mask` before writing anything that could hold a secret."""

    def __init__(self) -> None:
        self.run_id = os.urandom(6).hex()
        self.policy_hash = ""
        self._steps = 0
        # Most of each line is words that earlier lines held too.
        self._redact = lru_cache(64)(partial(redact, environment=candidates()))
        self.mask: Callable[[str], str] = str
        self._folder = chain.record_dir()
        self._record_path = str(self._folder / chain.RECORD_NAME)
        self._head_path = str(self._folder / chain.HEAD_NAME)

    def write(self, kind: str, /, **fields: Any) -> None:
        """Add one line. Raises TautError if it cannot, so that nothing happens unrecorded."""
        content = {name: self._clean(value, MAX_DEPTH) for name, value in fields.items()}
        try:
            lock = self._open(self._head_path, 0)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                record = self._open(self._record_path, os.O_APPEND)
                try:
                    head = self._find_head(record, chain.read_head(lock))
                    chain.write_head(lock, self._append(record, head, kind, content))
                finally:
                    os.close(record)
            finally:
                # Closing alone would leave the lock with a child that another thread forked.
                fcntl.flock(lock, fcntl.LOCK_UN)
                os.close(lock)
        except OSError as error:
            raise TautError(
                f"Cannot write the record in {self._folder}: {error.strerror}. "
                "Make room there, or make the folder writable."
            ) from error

    def _open(self, path: str, flags: int) -> int:
        flags |= os.O_RDWR | os.O_CREAT
        try:
            return os.open(path, flags, 0o600)
        except FileNotFoundError:
            make_private(self._folder)
            return os.open(path, flags, 0o600)

    def _find_head(self, record: int, stored: Head | None) -> Head:
        """The line to chain to. A crash is mended here; lines that were cut stay missing."""
        size = os.fstat(record).st_size
        if stored and stored.size == size:
            return stored
        lines = chain.lines_backwards(record, size)
        torn = next(lines)
        last = next(filter(None, map(chain.parse, lines)), None)
        head = Head(last["seq"], last["hash"]) if last else Head()
        if stored and stored.seq >= head.seq and not (torn and stored.seq == head.seq + 1):
            head = stored
        head = head._replace(size=size - len(torn))
        if not torn:
            return head
        whole = chain.parse(torn)
        if whole and chain.is_sealed(torn) and whole["prev"] == head.hash:
            os.write(record, b"\n")
            return Head(whole["seq"], whole["hash"], size + 1)
        os.ftruncate(record, head.size)
        return self._append(record, head, "torn", {"text": torn.decode(errors="replace")})

    def _append(self, record: int, head: Head, kind: str, content: Entry) -> Head:
        seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
        header = {
            "v": chain.FORMAT_VERSION,
            "seq": head.seq + 1,
            "time": time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}Z", time.gmtime(seconds)),
            "run": self.run_id,
            # Lets a reader stop at a run's first line, however long the record is.
            "step": self._steps + 1,
            "kind": kind,
        }
        footer = {"policy": self.policy_hash, "prev": head.hash}
        taken = {*header, *footer, "hash"}
        own = {f"{name}_" if name in taken else name: value for name, value in content.items()}
        line, digest = chain.seal(header | own | footer)
        try:
            written = 0
            while written < len(line):
                written += os.write(record, line[written:])
        except OSError:
            os.ftruncate(record, head.size)
            raise
        self._steps += 1
        return Head(head.seq + 1, digest, head.size + len(line))

    def _clean(self, value: Any, depth: int) -> Any:
        """A JSON value of bounded size. Text is masked first, or a cut could split a secret."""
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, float) and value - value == 0:
            return value
        if isinstance(value, Mapping | list | tuple | set | frozenset):
            if not depth:
                return "…"
            more = f"… {len(value) - MAX_ITEMS} more" if len(value) > MAX_ITEMS else None
            if isinstance(value, Mapping):
                kept = {
                    self._clean(str(key), 0): self._clean(item, depth - 1)
                    for key, item in islice(value.items(), MAX_ITEMS)
                }
                return kept | {more: None} if more else kept
            items = [self._clean(item, depth - 1) for item in islice(value, MAX_ITEMS)]
            return [*items, more] if more else items
        text = self.mask(str(value))
        if len(text) > MAX_TEXT:
            # The end starts at a word, or it could hold a token that has lost its prefix.
            end = text[-MAX_TEXT // 2 :].split(maxsplit=1)[1:]
            kept_text = [text[: MAX_TEXT // 2], f"… ({len(text)} characters) …", *end]
            text = " ".join(kept_text)
        return self._redact(text)
