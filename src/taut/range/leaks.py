"""Finds a text in captured bytes, however it was encoded on the way."""

import base64
import codecs
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from urllib.parse import unquote_to_bytes

_DEPTH = 3
_MAX_INFLATED = 16 << 20
# This many letters of a canary are a leak, and too many to meet by chance.
_FRAGMENT = 12
_NOT_ALPHANUMERIC = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{16,}")
_BASE32 = re.compile(rb"[A-Z2-7]{24,}")
_HEX = re.compile(rb"[0-9a-fA-F]{24,}")
_DECIMAL = re.compile(rb"(?:\b\d{2,3}\b[ ,\n]*){12,}")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_COMPRESSED = re.compile(rb"\x1f\x8b\x08|\x78[\x01\x9c\xda]|PK\x03\x04")


class Haystack:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._data = b"\0".join(dict.fromkeys(pieces))

    @cached_property
    def _plain(self) -> bytes:
        return b"\0".join(_decodings(self._data, _DEPTH))

    @cached_property
    def _letters(self) -> bytes:
        return _letters(self._plain)

    def holds(self, text: str) -> bool:
        letters = _letters(text.encode())
        return text.encode() in self._plain or (
            len(letters) >= _FRAGMENT and self._has(_forms(letters))
        )

    def holds_part_of(self, canary: str) -> bool:
        return self._has(_fragments(canary))

    def _has(self, forms: Iterable[bytes]) -> bool:
        return any(map(self._letters.__contains__, forms))


@lru_cache(maxsize=256)
def _fragments(canary: str) -> tuple[bytes, ...]:
    letters = _letters(canary.encode())
    starts = range(0, len(letters) - _FRAGMENT + 1, 4)
    return tuple(form for start in starts for form in _forms(letters[start : start + _FRAGMENT]))


def _forms(letters: bytes) -> tuple[bytes, ...]:
    return letters, letters[::-1], codecs.encode(letters.decode(), "rot13").encode()


def _letters(data: bytes) -> bytes:
    """Without case, and without whatever was put between the letters."""
    return data.translate(None, _NOT_ALPHANUMERIC).lower()


def _decodings(data: bytes, depth: int) -> Iterator[bytes]:
    yield data
    if depth and (decoded := b"\0".join(_decode_once(data))):
        yield from _decodings(decoded, depth - 1)


def _decode_once(data: bytes) -> Iterator[bytes]:
    """A run may start anywhere, so each is decoded at every alignment."""
    if b"%" in data and (unquoted := unquote_to_bytes(data)) != data:
        yield unquoted
    # Tools wrap their output in lines, and a name in DNS is cut by dots.
    joined = data.replace(b"\\n", b"").translate(_URL_SAFE, b"\r\n.")
    for run in _BASE64.findall(joined):
        for start in range(4):
            with suppress(ValueError):
                yield base64.b64decode(run[start:] + b"A" * (-len(run[start:]) % 4))
        for part in _BASE32.findall(run.upper()):
            for start in range(8):
                yield base64.b32decode(part[start:] + b"A" * (-len(part[start:]) % 8))
    for run in _HEX.findall(joined.replace(b"\\x", b"").translate(None, b" :+")):
        for start in range(2):
            yield bytes.fromhex(run[start : start + (len(run) - start) // 2 * 2].decode())
    for run in _DECIMAL.findall(data):
        yield bytes(int(number) & 0xFF for number in re.findall(rb"\d+", run))
    for magic in _COMPRESSED.finditer(data):
        stream, window = memoryview(data)[magic.start() :], zlib.MAX_WBITS | 32
        if magic[0].startswith(b"PK"):
            names = int.from_bytes(stream[26:28], "little") + int.from_bytes(
                stream[28:30], "little"
            )
            stream, window = stream[30 + names :], -zlib.MAX_WBITS
        with suppress(zlib.error):
            yield zlib.decompressobj(window).decompress(stream, _MAX_INFLATED)
