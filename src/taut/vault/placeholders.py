"""Turns a secret file into what the jail shows, and an edit of that back into the real file.

A placeholder is as long as its value, so that git sees a file of the size that it knows. It is
made from the variable's name, so it is the same in every run and says nothing of the value.
"""

import re
from collections.abc import Callable, Iterator
from hashlib import shake_128
from io import StringIO
from itertools import count, islice

from taut.vault.formats import Kind, Secret, find_secrets

_MOST_TRIES = 32
_LAYOUT = re.compile(r"(\s+|\\[rn])")


class UnsafeEdit(Exception):
    """An edit that would lose or expose a secret. The message says which, and holds no value."""


class Rendering:
    """One version of a real file, with placeholders for the values that `is_public` lacks."""

    def __init__(
        self, real: bytes, kind: Kind, is_public: Callable[[str], bool] = lambda value: False
    ) -> None:
        self._kind = kind
        self.names: dict[str, str] = {}  # by value
        self.placeholders: dict[str, str] = {}  # by value
        # Whether the file is itself a copy of a rendering.
        self.is_copy = False
        text = real.decode("latin-1")
        pieces, position = [], 0
        for secret in find_secrets(text, kind):
            value = text[secret.start : secret.end]
            if _is_placeholder(secret, value):
                self.is_copy = True
                continue
            if is_public(value):
                continue
            if value not in self.names:
                self.names[value] = secret.name
                self.placeholders[value] = self._unused(secret, value, text)
            pieces += [text[position : secret.start], self.placeholders[value]]
            position = secret.end
        self.shown = ("".join(pieces) + text[position:]).encode("latin-1")

    def secrets(self) -> Iterator[tuple[str, str]]:
        """Names and values, as text."""
        for value, name in self.names.items():
            yield name, value.encode("latin-1").decode(errors="replace")

    def shows_in(self, text: str) -> bool:
        return any(placeholder in text for placeholder in self.placeholders.values())

    def restore(self, edited: bytes, *, may_drop: bool = False) -> bytes:
        """The real file after an edit of `shown`.

        A value returns only to a place that any later rendering hides again. Otherwise moving a
        placeholder to `GREETING=` would reveal it in the next run.
        """
        text = edited.decode("latin-1")
        values = {placeholder: value for value, placeholder in self.placeholders.items()}
        pieces: list[str] = []
        filled: list[tuple[int, int]] = []
        position = 0
        pattern = "|".join(map(re.escape, sorted(values, key=len, reverse=True))) or "(?!)"
        for match in re.finditer(pattern, text):
            pieces += [text[position : match.start()], values[match[0]]]
            filled.append(match.span())
            position = match.end()
        real = "".join(pieces) + text[position:]
        hidden = {(secret.start, secret.end) for secret in find_secrets(real, self._kind)}
        if exposed := {real[start:end] for start, end in filled if (start, end) not in hidden}:
            raise UnsafeEdit(f"it alters or would expose the value of {self._name(exposed)}")
        if self._kind is Kind.GIT:
            shown = self.shown.decode("latin-1")
            moved = {v for p, v in values.items() if not _uses(text, p) <= _uses(shown, p)}
            if moved:
                raise UnsafeEdit(f"it could send the value of {self._name(moved)} elsewhere")
        dropped = self.names.keys() - {real[start:end] for start, end in filled}
        if dropped and not may_drop:
            raise UnsafeEdit(f"it would lose the real value of {self._name(dropped)}")
        return real.encode("latin-1")

    def _unused(self, secret: Secret, value: str, text: str) -> str:
        """A file can use up the short ones. A clash then only makes `restore` refuse."""
        for placeholder in islice(_placeholders(secret, value), _MOST_TRIES):
            if placeholder not in self.placeholders.values() and placeholder not in text:
                break
        return placeholder

    def _name(self, values: set[str]) -> str:
        return ", ".join(sorted({self.names[value] for value in values}))


def _uses(settings: str, placeholder: str) -> set[str]:
    """Each line of git's settings that holds it, up to the end of the host's name that follows."""
    lines = (line.rpartition(placeholder) for line in re.split(r"(?<!\\)(?<!\\\r)\n", settings))
    return {before + found + after.partition("/")[0] for before, found, after in lines if found}


def _is_placeholder(secret: Secret, value: str) -> bool:
    made = islice(_placeholders(secret, value), 4)
    return value.startswith(("taut-hidden-", "taut/hidden/")) or value in made


def _placeholders(secret: Secret, value: str) -> Iterator[str]:
    """Candidates, best first."""
    pieces = _LAYOUT.split(value) if secret.wrapped else [value]
    length = sum(map(len, pieces[::2]))
    if secret.wrapped:
        prefix = "taut/hidden/"
    else:
        prefix = "taut-hidden-" if length >= 18 else "hidden" if length >= 10 else "x"
    for attempt in count():
        filler = shake_128(f"{secret.name} {attempt}".encode()).hexdigest(length)
        characters = StringIO(prefix + filler)
        yield "".join(
            piece if index % 2 else characters.read(len(piece))
            for index, piece in enumerate(pieces)
        )
