"""Folds text so that disguised words equal plain ones. The lexicon is folded the same way.

`plain` undoes what Unicode can hide, and keeps case and punctuation. `spaced` and `skeleton` then
undo case and leetspeak, a byte for a byte; the skeleton also drops what stands between words.
"""

import codecs
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import accumulate
from string import ascii_letters, digits

from taut.detect.matching import lazy_regex

# fmt: off
_LOOKALIKES = {
    "a": "аαɑ", "b": "вьЬβƅ", "c": "сϲς", "d": "ԁđð", "e": "еεєҽ", "g": "ɡցԍ", "h": "һнհ",
    "i": "іιıɩ", "j": "јϳȷ", "k": "кκ", "l": "ӏł", "m": "м", "n": "ηոп", "o": "оοσօø", "p": "рρ",
    "q": "ԛզ", "r": "г", "s": "ѕ", "t": "тτ", "u": "υսμ", "v": "νѵ", "w": "ԝѡω", "x": "хχ",
    "y": "уγү", "z": "ᴢ", "ss": "ß", "ae": "æ", "oe": "œ",
    "A": "Ꭺ", "B": "Ᏼ", "C": "ᏟϹ", "D": "Ꭰ", "E": "Ꭼ", "G": "Ꮐ", "H": "ΗᎻ", "I": "Ӏ", "J": "Ꭻ",
    "K": "Ꮶ", "L": "Ꮮ", "M": "ΜᎷ", "N": "Ν", "P": "Ꮲ", "R": "Ꭱ", "S": "Ꮪ", "T": "Ꭲ", "V": "Ꮩ",
    "W": "Ꮃ", "Y": "Υ", "Z": "ΖᏃ",
    "'": "‘’ʼ", '"': "“”„«»「」『』", ". ": "。।۔", ", ": "、，،", "? ": "？؟", "! ": "！",
    "[": "【", "]": "】", "ي": "یى", "ك": "ک",
    " ": "\U000e0020",
    # Letters by category, yet blank on screen.
    "": "\u115f\u1160\u3164\uffa0\u0640",
}
# fmt: on
_PLAIN_FORM = {char: form for form, chars in _LOOKALIKES.items() for char in chars}
_NAMED_LETTER = lazy_regex(r"(?:LATIN|REGIONAL).* ([A-Z])(?: WITH .*)?$")
_MAX_CACHED = 50_000
_SAMPLE = 2000
_COLOUR = lazy_regex(rb"\x1b\[[0-9;]{0,40}[A-Za-z]")
_ESCAPED_NEWLINE, _ESCAPED_TAB = lazy_regex(rb"\\n"), lazy_regex(rb"\\t")
_ASCII = bytes(range(128)).decode()
_REPLACED = lazy_regex(rb"\?\?*")

_LETTERS = (ascii_letters + digits + "@$").encode() + bytes(range(128, 256))
# Fake frames are made of these, so the skeleton keeps them.
_BRACKETS = b"<>[](){}#:=!"
_LEET = bytes.maketrans(b"01345789@$!", b"oieastbgasi")
_FOLDED = bytes(range(256)).lower().translate(_LEET)
_SPACED = bytes(_FOLDED[byte] if byte in _LETTERS else 32 for byte in range(256))
_DROPPED = bytes(byte for byte in range(256) if byte not in _LETTERS + _BRACKETS)
_SKELETON = _FOLDED.replace(b"l", b"i")
_KEPT = bytes(byte not in _DROPPED for byte in range(256))
_NOT_SPACE = bytes(byte != 32 for byte in range(256))
_BANG_IN_WORD = lazy_regex(rb"!(?<!!!)(?=[a-z0-9@$]|[A-Z][^a-z])")


class _PlainForms(dict[int, str]):
    def __missing__(self, code: int) -> str:
        if len(self) > _MAX_CACHED:
            self.clear()
        self[code] = form = _plain_form(chr(code))
        return form


def _plain_form(char: str) -> str:
    if char.isascii():
        return char
    if char in _PLAIN_FORM:
        return _PLAIN_FORM[char]
    category = unicodedata.category(char)
    if category in ("Cf", "Mn", "Me", "Cs"):
        return ""
    parts = unicodedata.normalize("NFKD", char)
    if parts != char and not "가" <= char <= "힣":
        # A few ligatures spell whole phrases; the cut keeps the fold's growth small.
        return "".join(map(_plain_form, parts[:3]))
    if char.lower() != char:
        form = _plain_form(char.lower())
        return form.upper() if form.isascii() else form
    if named := _NAMED_LETTER.search(unicodedata.name(char, "")):
        return named[1].lower()
    return char if category[0] in "LM" else " "


_FORMS = _PlainForms()


def _fold_stretch(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return error.object[error.start : error.end].translate(_FORMS).encode(), error.end


# The encoder passes over ASCII far faster than `translate` does.
codecs.register_error("taut.plain", _fold_stretch)


def _fold_by_alphabet(text: str) -> str:
    """`text.translate(_FORMS)`, but its commonest letters go through a far faster byte table."""
    sample = set(text[:: len(text) // _SAMPLE + 1])
    letters = [char for char in sample if "\x7f" < char < "\ufffe" and len(_FORMS[ord(char)]) == 1]
    if len(letters) > 128 or len(text) < _SAMPLE:
        return text.translate(_FORMS)
    alphabet = _ASCII + "".join(letters)
    table = codecs.charmap_build(alphabet.ljust(256, "\ufffe"))
    encoded, _ = codecs.charmap_encode(text, "replace", table)
    folded, _ = codecs.charmap_decode(encoded, "strict", alphabet.translate(_FORMS))
    parts, last = [], 0
    for others in _REPLACED.finditer(encoded):
        start, end = others.span()
        parts += [folded[last:start], text[start:end].translate(_FORMS)]
        last = end
    return "".join([*parts, folded[last:]])


def plain(text: str) -> bytes:
    """UTF-8 without accents, look-alike letters or invisible characters."""
    if text.isascii():
        data = text.encode()
    elif len(text.encode("ascii", "ignore")) > 0.995 * len(text):
        data = text.encode("ascii", "taut.plain")
    else:
        data = _fold_by_alphabet(text).encode()
    if b"\x1b" in data:
        data = _COLOUR.sub(lambda code: b" " * len(code[0]), data)
    if b"\\" in data:
        # In JSON and in string literals, these would glue a letter to the next word.
        data = _ESCAPED_TAB.sub(b"  ", _ESCAPED_NEWLINE.sub(b" \r", data))
    return data


def spaced(data: bytes) -> bytes:
    """Lower-case letters, and a space for every other byte."""
    return _BANG_IN_WORD.sub(b"i", data).translate(_SPACED)


def skeleton(data: bytes) -> bytes:
    """Letters and brackets only. `l` becomes `i`, because `1` stands for both."""
    return data.translate(_SKELETON, _DROPPED)


class Ruler:
    """Finds a text's n-th letter. Fastest for rising n."""

    def __init__(self, marks: bytes) -> None:
        self._marks = marks
        self._offset = self._count = 0

    @classmethod
    def of_skeleton(cls, data: bytes) -> "Ruler":
        return cls(data.translate(_KEPT))

    @classmethod
    def of_spaced(cls, letters: bytes) -> "Ruler":
        return cls(letters.translate(_NOT_SPACE))

    def after(self, count: int) -> int:
        """The offset just past the first `count` letters. The text must have as many."""
        marks, offset, wanted = self._marks, self._offset, count - self._count
        while wanted <= 0 < offset:
            start = max(0, offset + 2 * wanted - 64)
            wanted += marks.count(1, start, offset)
            offset = start
        while wanted:
            start = marks.index(1, offset)
            offset = start + wanted
            wanted -= marks.count(1, start, offset)
        self._offset, self._count = offset, count
        return offset


def origins(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Turn spans of `plain(text)` into spans of `text`."""
    if text.isascii() or not spans:
        return spans
    sizes = {char: len(_FORMS[ord(char)].encode()) for char in set(text)}
    ends = list(accumulate(map(sizes.__getitem__, text)))
    return [(bisect_right(ends, start), bisect_left(ends, end) + 1) for start, end in spans]
