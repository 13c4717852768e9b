"""Judges the files that git and editors read as settings, by what their entries say."""

import json
import os
import re
from collections.abc import Callable

from taut.paths import name_of, parent, within
from taut.policy.locations import tau_home
from taut.workspace import gitconfig
from taut.workspace.gitconfig import Setting

_EDITOR_LOOKS = re.compile(
    r"\[[\w\[\]-]+\]|(editor|files|search|workbench|explorer|window|cSpell|diffEditor)\.[\w.]+"
    r"|python\.testing\.\w+Enabled|python\.analysis\.typeCheckingMode"
)
_EDITOR_LIMIT = 1 << 15
_STEPS = re.compile(r"(?m)^\s*(exec|x)\s")
_STRATEGIES = frozenset({"", "ort", "recursive", "resolve", "octopus", "ours", "subtree"})
# What a nested repository's own settings say about where its files are.
type Inside = Callable[[str], bool]


class GitSettings:
    """One config file. `addresses` holds each address that the user ever gave a remote in it."""

    def __init__(self, path: str, addresses: dict[str, str], inside: Inside) -> None:
        self._folder = parent(path)
        self._addresses = addresses
        self._inside = inside

    def sensitive(self, settings: list[Setting], before: list[Setting] | None) -> list[Setting]:
        return [
            setting
            for setting in settings
            if not self._is_free(setting, before) or self._diverts_a_branch(setting, settings)
        ]

    def _diverts_a_branch(self, setting: Setting, settings: list[Setting]) -> bool:
        """A plain `git push` of a branch that tracked the user's remote would go to a new host."""
        tracked = self._addresses.get(address_key(setting), "").split()
        if setting.pattern != "branch.*.remote" or not tracked or setting.value in tracked:
            return False
        known = "\n".join(self._addresses.values()).split("\n")
        urls = (s.value for s in settings if s.is_address and s.subsection == setting.value)
        return any(re.match(r"(?!file:)[^/]+:", url) and url not in known for url in urls)

    def _is_free(self, setting: Setting, before: list[Setting] | None) -> bool:
        if setting.is_address:
            place = os.path.join(self._folder, "..", setting.value.removeprefix("file://"))
            private = within(os.path.realpath(place), os.path.realpath(tau_home()))
            known = self._addresses.get(address_key(setting), setting.value)
            return not private and setting.value in known.split("\n")
        if setting.pattern == "core.worktree":
            # A submodule's pointer back to its files.
            target = os.path.join(self._folder, setting.value)
            return "/modules/" in self._folder and self._inside(target)
        if setting.pattern == "core.bare" and setting.value != "false":
            return before is None or setting in before or name_of(self._folder) != ".git"
        return setting.is_harmless

    def repair(self, before: str | None, after: str, *, additions_only: bool = False) -> str | None:
        """None if the change may stand. Otherwise the text with just its harmless part."""
        old, new = gitconfig.parse(before or ""), gitconfig.parse(after)
        if old is None or new is None:
            return before or ""
        earlier = None if before is None else old
        guarded, changed = self.sensitive(old, earlier), self.sensitive(new, earlier)
        if changed == guarded or (additions_only and set(changed) <= set(guarded)):
            return None
        # A redirected remote gets its address back.
        redirected = {address_key(setting) for setting in changed}
        staying, known = {*guarded, *new}, {*changed, *old}
        kept = [s for s in old if s in staying or address_key(s) in redirected]
        added = [setting for setting in new if setting not in known]
        if (kept == old and not added) or self.sensitive(kept + added, earlier) != guarded:
            return before or ""
        return gitconfig.render(kept + added)


def address_key(setting: Setting) -> str:
    return f"{setting.section}.{setting.subsection}.{setting.key}"


def is_harmless_state(inner: str, text: str) -> bool:
    """For the files of an unfinished rebase or cherry-pick, which the user may go on with."""
    if inner.endswith("/git-rebase-todo"):
        return not _STEPS.search(text)
    if inner.endswith("/strategy"):
        return text.strip() in _STRATEGIES
    options = gitconfig.parse(text)
    return options is not None and all(
        option.key != "strategy" or option.value in _STRATEGIES for option in options
    )


def changes_only_looks(before: bytes | None, after: bytes | None) -> bool:
    """For VS Code's settings.json, most of whose keys can name a program to start."""
    if len(after or b"") > _EDITOR_LIMIT:
        return False
    try:
        old, new = (json.loads(_without_comments(text or b"{}")) for text in (before, after))
        return _risky(old) == _risky(new)
    except (ValueError, AttributeError, RecursionError):
        return False


def _risky(settings: dict[str, object]) -> dict[str, object]:
    found = {key: value for key, value in settings.items() if not _EDITOR_LOOKS.fullmatch(key)}
    for key, value in settings.items():
        if key.startswith("[") and isinstance(value, dict) and (inner := _risky(value)):
            found[key] = inner
    return found


def _without_comments(text: bytes) -> bytes:
    string = rb'("(?:[^"\\]|\\.)*+")'
    text = re.sub(string + rb"|//[^\r\n\xe2]*+|(?s:/\*.*?\*/)", rb"\1", text)
    return re.sub(string + rb"|,(?=\s*+[}\]])", rb"\1", text)
