"""Reads TOML that people type, with errors that name the file and the line."""

import os
import re
import stat
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from taut.errors import TautError

MAX_BYTES = 1024 * 1024


class Document(NamedTuple):
    path: Path
    text: str
    data: dict[str, Any]

    def line(self, keys: tuple[str, ...]) -> int:
        """The last line that names the key while the text above it still lacks it."""
        found = 1
        for match in re.finditer(rf"(?m)^[^#\n]*?{re.escape(keys[-1])}", self.text):
            try:
                above = tomllib.loads(self.text[: match.start()])
            except tomllib.TOMLDecodeError:
                continue
            if _holds(above, keys):
                break
            found = self.text.count("\n", 0, match.start()) + 1
        return found

    def error(self, keys: tuple[str, ...], message: str) -> TautError:
        return TautError(f"{self.path}, line {self.line(keys)}: {message}")

    def unknown(self, keys: tuple[str, ...], valid: Iterable[str]) -> TautError:
        """`valid` holds either bare keys or whole dotted ones."""
        from difflib import get_close_matches

        names = list(valid)
        dotted = ".".join(keys)
        typed = dotted if any("." in name for name in names) else keys[-1]
        nearest = get_close_matches(typed.lower(), names, n=1, cutoff=0)
        hint = f" The nearest valid key is `{nearest[0]}`." if nearest else " Remove it."
        return self.error(keys, f"unknown key `{dotted}`.{hint}")


def _holds(data: object, keys: tuple[str, ...]) -> bool:
    return not keys or (
        isinstance(data, dict) and keys[0] in data and _holds(data[keys[0]], keys[1:])
    )


def read_toml(path: Path) -> Document:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise TautError(f"{path} is not a regular file. Name a TOML file.")
        with open(path, "rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise TautError(f"{path} is larger than the limit of 1 MB. Shorten it.")
        text = raw.decode("utf-8-sig")
        return Document(path, text, tomllib.loads(text))
    except OSError as error:
        raise TautError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise TautError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise TautError(f"{path} is nested too deeply. Flatten it.") from None
    except tomllib.TOMLDecodeError as error:
        raise TautError(f"{path} is not valid TOML: {error}.{_typing_hint(text)}") from None


def _typing_hint(text: str) -> str:
    if re.search(r"(?m)^```", text):
        return " Remove the Markdown fence."
    odd = re.search(r"(?m)^[^#\n]*?([“”‘’\u00a0\u200b\0]|\r(?!\n))", text)
    if odd is None:
        return ' Write each setting as key = value, with text in "straight quotes".'
    line = text.count("\n", 0, odd.start()) + 1
    return (
        f" Line {line} holds the character {odd[1]!a}. Save the file as plain UTF-8 with"
        " straight quotes, ordinary spaces and LF or CRLF line ends."
    )
