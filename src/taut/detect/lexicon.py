"""Loads words/ into matchers. Terms are folded a line at a time, to keep a run's start quick."""

from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import chain, count, product
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from taut.detect import fold
from taut.detect.grammar import CUES, FRAMES, read_words
from taut.detect.matching import Terms, lazy_regex


def rotation(places: int) -> bytes:
    """The table of a Caesar cipher."""
    cases = (ascii_lowercase, ascii_uppercase)
    moved = "".join(case[places:] + case[:places] for case in cases)
    return bytes.maketrans("".join(cases).encode(), moved.encode())


ROT13 = rotation(13)
# These are known even when misspelt, and under any Caesar cipher.
KEY_WORDS = (b"ignore", b"previous", b"instructions", b"instruction", b"disregard", b"prompt")

# Shorter cues would turn up by chance across the words of a skeleton.
_MIN_CUE = 5
_MIN_ENCODED_CUE = 6
# Beyond English, only these are looked for in ROT13.
_CORE = frozenset({"DISMISS", "ORDERS", "SYSTEM_PROMPT", "YOU_NOW", "UNBOUND"})
# Thai, and everything from kana to Hangul, writes words or their endings without spaces.
_UNSPACED = lazy_regex(rb"\xe0[\xb8\xb9]|[\xe3-\xed]")
_WORD = lazy_regex(rb"(?:[\xe0\xe3-\xed][\x80-\xbf]{2}){1,4}|[^ \xe0\xe3-\xed]+")
_SLIPS = bytes.maketrans(b"l", b"i")
# Bytes that UTF-8 never holds, and that the fold keeps: between two terms, and for `*`.
_NEXT, _OPEN = b"\xff", b"\xfe"
_SLASH = ord("/")
_MARK_GAPS = bytes.maketrans(b" /", b"\xfd\xfc")
# So many texts of up to this size get a lexicon of their own, before the whole one pays.
_FEW_TEXTS, _SMALL_TEXT = 3, 2000
_HEAD = 4


class Cue(NamedTuple):
    """Something in a skeleton that makes its surroundings worth reading."""

    # Spaces in the term; more than these inside a match mean that it was pulled apart.
    spaces: int = 0
    disguise: str = ""
    frame_weight: float = 0.0
    starts_line: bool = False


class Meaning(NamedTuple):
    concepts: frozenset[str]
    words: int


class _Row(NamedTuple):
    concepts: frozenset[str]
    english: bool
    # The line's terms, with `_NEXT` between them.
    terms: bytes


def bracket(words: list[bytes]) -> bytes:
    """`<each><word>`, so that a term can ask for either edge of a word."""
    text = b"<%b>" % b"><".join(words)
    # These two would otherwise become "ai" and "ia".
    return text.replace(b"<al>", b"<aL>").replace(b"<la>", b"<La>").translate(_SLIPS)


@cache
def _read(name: str) -> list[_Row]:
    rows = []
    for line in fold.plain(read_words(name)).splitlines():
        if line and not line.startswith(b"#"):
            concepts, _, listed = line.partition(b": ")
            terms = listed.replace(b", ", _NEXT)
            rows.append(_Row(frozenset(concepts.decode().split()), name == "english.txt", terms))
    return rows


def _spell_out(listed: bytes) -> bytes:
    """Each choice among a term's alternatives becomes a term."""
    terms: list[bytes] = []
    for term in listed.split(_NEXT):
        if _SLASH in term:
            terms += map(b" ".join, product(*[word.split(b"/") for word in term.split()]))
        else:
            terms.append(term)
    return _NEXT.join(terms).replace(b"- ", b"").replace(b" -", b"")


def _possible(listed: bytes, heads: set[bytes]) -> bytes:
    """The terms of which every word starts as one of `heads` does."""
    keys = fold.skeleton(listed.translate(_MARK_GAPS)).split(_NEXT)
    kept = []
    for term, key in zip(listed.split(_NEXT), keys, strict=True):
        for word in key.split(b"\xfd"):
            for choice in word.split(b"\xfc"):
                if choice[:_HEAD] in heads:
                    break
            else:
                break
        else:
            kept.append(term)
    return _NEXT.join(kept)


class Lexicon:
    """Some terms, and their matchers."""

    def __init__(self, rows: Iterable[_Row]) -> None:
        self._listed = [row for row in rows if row.terms]

    @cached_property
    def _rows(self) -> list[_Row]:
        return [_Row(*row[:2], _spell_out(row.terms)) for row in self._listed]

    @cached_property
    def cues(self) -> tuple[Terms, list[Cue | None]]:
        """What to look for in a skeleton. None marks a harmless term that covers a cue."""
        found: dict[bytes, Cue | None] = {}
        spacings = [Cue(spaces) for spaces in range(9)]
        rot13, backwards = Cue(disguise="rot13"), Cue(disguise="reversed")
        for concepts, english, listed in self._listed:
            if "NEUTRAL" in concepts:
                found |= dict.fromkeys(fold.skeleton(_spell_out(listed)).split(_NEXT))
            if CUES.isdisjoint(concepts):
                continue
            terms = _spell_out(listed)
            keys = fold.skeleton(terms).split(_NEXT)
            if english or not _CORE.isdisjoint(concepts):
                rotated = fold.skeleton(terms.translate(ROT13)).split(_NEXT)
                found |= {key[:10]: rot13 for key in rotated if len(key) >= _MIN_ENCODED_CUE}
            if english and not _CORE.isdisjoint(concepts):
                found |= {key[:-11:-1]: backwards for key in keys if len(key) >= _MIN_ENCODED_CUE}
            for key, term in zip(keys, terms.replace(b"'", b" ").split(_NEXT), strict=True):
                if len(key) >= _MIN_CUE:
                    found[key] = spacings[term.count(b" ")]
        for places in {*range(1, 26)} - {13}:
            shifted = fold.skeleton(_NEXT.join(KEY_WORDS[:-1]).translate(rotation(places)))
            found |= dict.fromkeys(shifted.split(_NEXT), Cue(disguise=f"rot{places}"))
        for weight, frames in FRAMES.items():
            for frame in frames.encode().split():
                found[fold.skeleton(frame.translate(ROT13))] = rot13
                found[fold.skeleton(frame)] = Cue(0, "", weight, frame.startswith(b"^"))
        return Terms(list(found), overlapping=False), list(found.values())

    @cached_property
    def terms(self) -> tuple[Terms, list[Meaning]]:
        """What to look for in bracketed words, and what each of those terms means."""
        keys: list[bytes] = []
        meanings: list[Meaning] = []
        for concepts, _, terms in self._rows:
            marked = terms.replace(b"*", _OPEN).replace(_NEXT, b" %b " % _NEXT)
            listed = bracket(fold.spaced(marked).split()).replace(b"<%b>" % _NEXT, _NEXT)
            lengths = [term.count(b"<") for term in listed.split(_NEXT)]
            by_length = {length: Meaning(concepts, length) for length in set(lengths)}
            meanings += map(by_length.__getitem__, lengths)
            keys += listed.replace(b"<" + _OPEN, b"").replace(_OPEN + b">", b"").split(_NEXT)
        return Terms(keys, overlapping=True), meanings

    @cached_property
    def vocabulary(self) -> tuple[Terms, list[bytes]]:
        """What to look for in text without spaces, and each term with its spaces back."""
        found = {}
        for _, english, terms in self._rows:
            for letters in fold.spaced(terms).split(_NEXT):
                key = fold.skeleton(letters)
                if len(key) >= (2 if english else 5):
                    found[key] = letters.strip()
        return Terms(list(found), overlapping=True), list(found.values())

    @cached_property
    def _unspaced(self) -> Terms:
        listed = b" ".join(row.terms for row in self._rows if _UNSPACED.search(row.terms))
        words = fold.spaced(listed.replace(_NEXT, b" ")).split()
        return Terms([*{word for word in words if _UNSPACED.search(word)}], overlapping=False)

    def split(self, letters: bytes) -> list[bytes]:
        """Words. In scripts without spaces, each term is one, and so are a few other letters."""
        if letters.isascii() or not _UNSPACED.search(letters):
            return letters.split()
        words, last = [], 0
        for _, start, end in self._unspaced.find(letters):
            words += [*_WORD.findall(letters, last, start), letters[start:end]]
            last = end
        return words + _WORD.findall(letters, last)


def _rows(*, latin_only: bool) -> Iterable[_Row]:
    return chain(
        _read("english.txt"), _read("latin.txt"), () if latin_only else _read("scripts.txt")
    )


@cache
def lexicon(*, latin_only: bool) -> Lexicon:
    return Lexicon(_rows(latin_only=latin_only))


def narrow_lexicon(data: bytes) -> Lexicon:
    """Only the terms that this text may hold, which take a fraction of the time to prepare."""
    letters = fold.skeleton(b" ".join([data, data.translate(ROT13), data[::-1], *KEY_WORDS]))
    heads = {letters[start : start + _HEAD] for start in range(len(letters) + 1)}
    for size in reversed(range(_HEAD)):
        heads |= {head[:size] for head in heads}
    rows = _rows(latin_only=data.isascii())
    return Lexicon(_Row(*row[:2], _possible(row.terms, heads)) for row in rows)


_texts_seen = count()


def prepare() -> None:
    """Build now what most sessions come to need, so that no scan waits for it."""
    words = lexicon(latin_only=True)
    for matcher in (words.cues[0], words.terms[0]):
        matcher.find(b"")
    for _ in range(_FEW_TEXTS):
        next(_texts_seen)


@lru_cache(1)
def lexicon_for(data: bytes) -> Lexicon:
    """Many runs read only a prompt and a few short results, and never need every term."""
    if len(data) <= _SMALL_TEXT and next(_texts_seen) < _FEW_TEXTS:
        return narrow_lexicon(data)
    return lexicon(latin_only=data.isascii())
