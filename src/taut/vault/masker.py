"""Finds known secret values in text, as they are and in their common encodings.

Whitespace is ignored, so wrapped Base64 and spaced hex match too. Only whole values match: keys
share prefixes and headers with the fake ones in test fixtures, which must stay as they are.
"""

import base64
import codecs
import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, quote_plus

SHORTEST_VALUE = 8
MASK = re.compile(r"\[masked [\w.:/@ -]{1,140}\]")

_MOST_REMEMBERED = 256
_SPACE = b" \t\r\n"
_URL_SAFE = bytes.maketrans(b"+/", b"-_")
# A line of xxd, hexdump -C or od, with the data apart from its offset and its text column.
_DUMP_LINE = re.compile(
    rb"^(?:[0-9a-f]{8}: ((?:[0-9a-fA-F]+ )+) |[0-9a-f]{8}  ([0-9a-f ]+)\||[0-7]{7} (.*)).*",
    re.MULTILINE,
)


class _Hit(NamedTuple):
    start: int
    end: int
    mask: str


class Masker:
    """Replaces each known value with `[masked NAME]`. Any thread may use it."""

    def __init__(self, secrets: Mapping[str, str] | None = None) -> None:
        self._values: dict[str, str] = {}
        self._index = _Index({})
        # One text passes several times: to the transcript, the record and the model.
        self._clean: set[tuple[int, int, int]] = set()
        for name, value in (secrets or {}).items():
            self.add(name, value)

    def add(self, name: str, value: str) -> None:
        """Mask this value from now on. One of under 8 characters would match ordinary text."""
        if len("".join(value.split())) >= SHORTEST_VALUE:
            self._values.setdefault(value, re.sub(r"[^\w.:/@-]", "_", name)[:120] or "secret")

    @property
    def size(self) -> int:
        """How many values it knows. It never forgets one."""
        return len(self._values)

    def mask(self, text: str) -> str:
        if (key := (hash(text), len(text), self.size)) in self._clean:
            return text
        data = _encode(text)
        hits = self._find(data)
        if not hits:
            if len(self._clean) >= _MOST_REMEMBERED:
                self._clean = set()
            self._clean.add(key)
            return text
        pieces, position = [], 0
        for hit in hits:
            pieces += [_decode(data[position : hit.start]), hit.mask]
            position = hit.end
        return "".join(pieces) + _decode(data[position:])

    def originals(self, text: str) -> dict[str, set[str]]:
        """Each mask that `mask(text)` would hold, and what stands in its places."""
        data = _encode(text)
        found: dict[str, set[str]] = {}
        for hit in self._find(data):
            found.setdefault(hit.mask, set()).add(_decode(data[hit.start : hit.end]))
        return found

    def is_mask(self, text: str) -> bool:
        """Whether this masker could have written a text that matches `MASK`."""
        return text.removeprefix("[masked ")[:-1].partition(" ")[0] in self._values.values()

    def _find(self, data: bytes) -> list[_Hit]:
        if not self._values or len(data) < SHORTEST_VALUE:
            return []
        if self._index.size != self.size:
            self._index = _Index(self._values.copy())
        index = self._index
        hits = _spread(_merge(index.search(data.translate(None, _SPACE))), data)
        if data.startswith(b"0000") or b"\n0000" in data:
            return _merge([*hits, *_search_dump(index, data)])
        return hits


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with each string changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return value


class _Index:
    """Searches for all needles in one pass, however many there are.

    Cut the text into words of W bytes: any needle of 2W - 1 bytes or more then fills one whole
    word. So a set lookup for each word tells which few needles are worth a real search.
    """

    def __init__(self, values: Mapping[str, str]) -> None:
        self.size = len(values)
        self._masks: dict[bytes, str] = {}
        for value, name in values.items():
            for form, needle in _forms(value):
                mask = f"[masked {name} {form}]" if form else f"[masked {name}]"
                self._masks.setdefault(needle.translate(None, _SPACE), mask)
        self._width = 8 if all(len(needle) >= 15 for needle in self._masks) else 4
        self._word: Literal["Q", "I"] = "Q" if self._width == 8 else "I"
        self._needles: dict[int, list[bytes]] = {}
        for needle in self._masks:
            # The tail is the random part of a key.
            tail = needle[1 - 2 * self._width :]
            for shift in range(self._width):
                [word] = memoryview(tail[shift : shift + self._width]).cast(self._word)
                self._needles.setdefault(word, []).append(needle)
        self._words = frozenset(self._needles)

    def search(self, data: bytes) -> list[_Hit]:
        words = memoryview(data)[: len(data) - len(data) % self._width].cast(self._word)
        present = self._words.intersection(words)
        hits = []
        for needle in {needle for word in present for needle in self._needles[word]}:
            end = 0
            while (start := data.find(needle, end)) >= 0:
                end = start + len(needle)
                hits.append(_Hit(start, end, self._masks[needle]))
        return hits


def _forms(value: str) -> Iterator[tuple[str, bytes]]:
    data = _encode(value)
    yield "", data
    for shift in range(3):
        digits = _digits_of(data, shift, base64.b64encode, 6)
        yield "base64", digits
        yield "base64", digits.translate(_URL_SAFE)
    for shift in range(5):
        yield "base32", _digits_of(data, shift, base64.b32encode, 5)
    for digits_text in (data.hex(), data.hex().upper()):
        pairs = re.findall("..", digits_text)
        yield "hex", digits_text.encode()
        yield "hex", ":".join(pairs).encode()
        yield "hex", "\\x".join(["", *pairs]).encode()
        yield "URL-encoded", "%".join(["", *pairs]).encode()
    for escaped in (quote(data, safe=""), quote(data), quote_plus(data)):
        yield "URL-encoded", escaped.encode()
    for escaped in (json.dumps(value)[1:-1], repr(value)[1:-1], html.escape(value)):
        yield "escaped", _encode(escaped)
    yield "reversed", _encode(value[::-1])
    yield "ROT13", _encode(codecs.encode(value, "rot13"))
    # Without a digit, another case is often a variable's name.
    if any(map(str.isdigit, value)):
        yield "upper-case", data.upper()
        yield "lower-case", data.lower()


def _digits_of(data: bytes, shift: int, encode: Callable[[bytes], bytes], bits: int) -> bytes:
    """The digits that `data` alone decides when `shift` unknown bytes come before it."""
    return encode(bytes(shift) + data)[-(-shift * 8 // bits) : (shift + len(data)) * 8 // bits]


def _merge(hits: list[_Hit]) -> list[_Hit]:
    merged: list[_Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end, hit.mask)):
        if merged and hit.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(hit.end, merged[-1].end))
        else:
            merged.append(hit)
    return merged


def _spread(hits: list[_Hit], data: bytes) -> list[_Hit]:
    """Turn ordered places in `data` without its whitespace into places in `data`."""
    position = seen = 0

    def after(count: int) -> int:
        nonlocal position, seen
        while seen < count:
            step = data[position : position + count - seen]
            position += len(step)
            seen += len(step.translate(None, _SPACE))
        return position

    return [_Hit(after(hit.start + 1) - 1, after(hit.end), hit.mask) for hit in hits]


def _search_dump(index: _Index, data: bytes) -> Iterator[_Hit]:
    """The whole lines of a hex dump over which a value is spread."""
    lines = list(_DUMP_LINE.finditer(data))
    bodies = [b"".join(line.groups(b"")).translate(None, _SPACE) for line in lines]
    ends = list(accumulate(map(len, bodies)))
    for hit in index.search(b"".join(bodies)):
        first, last = lines[bisect_right(ends, hit.start)], lines[bisect_right(ends, hit.end - 1)]
        yield _Hit(first.start(), last.end(), hit.mask)


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogatepass")
