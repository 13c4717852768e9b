"""Which paths are guarded in one state of the workspace.

A path is guarded by its name, by its place in a git folder, or because something guarded leads to
it: a link, an include, `core.hooksPath`, an import, or a script that a hook or a setting names.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from taut.files import read_small_text
from taut.paths import MAX_LINKS, ancestors, name_of, parent, within
from taut.policy.locations import tau_home
from taut.workspace import gitconfig, names
from taut.workspace.contents import Contents
from taut.workspace.entries import Entries
from taut.workspace.entry import DISPOSABLE, Change, Entry, Kind, State, leaf
from taut.workspace.gitconfig import Setting
from taut.workspace.tree import Tree

_SCRIPT_LIMIT, _TEXT_LIMIT = 1 << 16, 1 << 20
# The file that an interpreter is given, perhaps behind a variable that holds the project's path.
_INTERPRETED = re.compile(
    r"(?<![\w.-])(?:python[\d.]*|node|tsx|bun|run|ruby|perl|php|lua|\w*sh|source\w*|\.)"
    r"""[ \t]+(?:-\S+[ \t]+)*["']?(?:\$\{?\w+\}?|\$\([^)\n]*\))?([\w@+./-]+)"""
)
GIT_PARTS = frozenset({".git", "HEAD", "objects", "refs", "commondir"})
_LANDMARKS = names.FIRST_NAMES | {".git", "HEAD"}


class Spot(NamedTuple):
    kind: Kind
    # The folder that it speaks for. It may move or vanish together with that folder.
    anchor: str
    # True when its name alone guards it.
    named: bool = False


def resolve(
    path: str, roots: Iterable[str], state: State, contents: Contents
) -> tuple[str, list[str]]:
    """Where a path leads in this state, and each step on the way that is under the roots."""
    real = next((root for root in roots if within(path, root)), "")
    pending, steps, links = path[len(real) :].split("/")[::-1], [], 0
    while pending and links <= MAX_LINKS:
        if (name := pending.pop()) in ("", ".", ".."):
            real = parent(real) if name == ".." else real
            continue
        step, target = f"{real}/{name}", ""
        if within(step, *roots):
            steps.append(step)
            if (entry := state(step)) and entry.is_link:
                target = contents.text(entry)
        elif os.path.islink(step):
            target = os.readlink(step)
        if target:
            links += 1
            real = "" if target.startswith("/") else real
            pending += target.split("/")[::-1]
        else:
            real = step
    return real, steps


def is_landmark(path: str) -> bool:
    """Whether a survey must start from this path."""
    return name_of(path) in _LANDMARKS or path.endswith(names.WORKSPACE_FILE)


def landmarks_in(entries: Entries) -> Iterator[str]:
    yield from filter(is_landmark, entries.loaded)
    for folder, listing in entries.shelved.items():
        inside = listing.names
        if names.WORKSPACE_FILE in inside or not _LANDMARKS.isdisjoint(inside.split("/")):
            yield from filter(is_landmark, listing.paths(folder))


def looks_like_git_dir(folder: str, state: State) -> bool:
    """git takes any folder with these in it for a repository, whatever it is called."""
    return bool(
        state(f"{folder}/HEAD")
        and (
            state(f"{folder}/commondir") or (state(f"{folder}/objects") and state(f"{folder}/refs"))
        )
    )


class Reach:
    def __init__(
        self, tree: Tree, state: State, landmarks: Iterable[str], contents: Contents
    ) -> None:
        self.git_dirs: set[str] = set()
        # Files and folders that something guarded leads to.
        self.followed: dict[str, Kind] = {}
        # Every step towards those: a link put there would lead elsewhere.
        self.steps: dict[str, Kind] = {}
        # Files that git reads as settings.
        self.settings: set[str] = set()
        # Everything guarded that exists.
        self.files: set[str] = set()
        self.ignore_file = os.path.join(_config_home(), "git/ignore")
        self._tree, self.state, self._contents = tree, state, contents
        self._places: dict[str, tuple[str | None, Spot | None, bool]] = {}
        self._seen: set[tuple[str, str]] = set()
        self._survey([path for path in landmarks if state(path)])
        self._places.clear()

    def git_dir_of(self, path: str) -> str | None:
        return path if path in self.git_dirs else self._place(parent(path))[0]

    def by_git_dir(self, changes: Iterable[Change]) -> dict[str, list[Change]]:
        groups: dict[str, list[Change]] = {}
        for change in changes:
            if git_dir := self.git_dir_of(change.path):
                groups.setdefault(git_dir, []).append(change)
        return groups

    def spot(self, path: str) -> Spot | None:
        folder, _, name = path.rpartition("/")
        git_dir, inherited, disposable = self._place(folder)
        if git_dir and _obeyed_by_git(path[len(git_dir) + 1 :]):
            return Spot("autorun", git_dir)
        if name == ".git":
            return Spot("autorun", folder)
        if path in self.followed:
            return Spot(self.followed[path], self._tree.roots[0])
        if path.endswith(".pyc") and inherited and "/skills/" in path:
            return None
        return _nested(inherited, None if disposable else self._by_name(folder, name))

    def spot_of(self, change: Change) -> Spot | None:
        """Also covers what is guarded only as a link or a special file."""
        path, sides = (
            change.path,
            [side for side in (leaf(change.before), leaf(change.after)) if side],
        )
        if not sides:
            return None
        if spot := self.spot(path):
            return spot
        if all(side.is_file for side in sides):
            return None
        git_dir, _, disposable = self._place(parent(path))
        if git_dir and (after := leaf(change.after)) and not after.is_file:
            return Spot("autorun", git_dir)
        if not any(side.is_link for side in sides):
            return None
        if name_of(path) in names.FIRST_NAMES and not disposable:
            return Spot("autorun", parent(path), named=True)
        return Spot(self.steps[path], self._tree.roots[0]) if path in self.steps else None

    def is_inert(self, folder: str) -> bool:
        """Whether only a pointer, or a repository's own names, can make a file in it guarded."""
        return self._place(folder) == (None, None, True)

    def is_moved_by(self, change: Change) -> bool:
        """Whether the change may alter what is guarded."""
        if name_of(change.path) in GIT_PARTS and not (change.before and change.after):
            return True
        return change.path in self.steps or self.spot_of(change) is not None

    def _by_name(self, folder: str, name: str) -> Spot | None:
        if name.endswith(names.WORKSPACE_FILE):
            return Spot("autorun", folder, named=True)
        for _ in range(3):
            if not within(folder, *self._tree.roots):
                break
            if name in names.GUARDED:
                return Spot(names.GUARDED[name], folder, named=True)
            if name_of(folder) not in names.FIRST_NAMES and "/" not in name and ".jj" not in folder:
                break
            folder, name = parent(folder), f"{name_of(folder)}/{name}"
        return None

    def _place(self, folder: str) -> tuple[str | None, Spot | None, bool]:
        """A folder's git folder, the guard that it passes on, and whether names count in it."""
        if folder in self._places:
            return self._places[folder]
        unplaced = [folder]
        for above in ancestors(folder):
            if above in self._places:
                break
            unplaced.append(above)
        for path in reversed(unplaced):
            above, _, name = path.rpartition("/")
            git_dir, spot, unnamed = self._places.get(above, (None, None, False))
            if path in self.git_dirs:
                git_dir = path
            if path in self._tree.roots or not within(path, *self._tree.roots):
                spot, unnamed = None, False
            else:
                # Packages carry their authors' instructions and workflows, which nothing loads.
                holder = self._tree.now.get(above)
                spot = _nested(spot, None if unnamed else self._by_name(above, name))
                unnamed |= bool(holder and holder.content == DISPOSABLE and not spot)
                unnamed |= name_of(above) == ".git"
                if path.endswith(names.UNGUARDED):
                    spot = None
                if path in self.followed:
                    spot = Spot(self.followed[path], self._tree.roots[0])
            self._places[path] = (git_dir, spot, unnamed)
        return self._places[folder]

    def _survey(self, landmarks: list[str]) -> None:
        for path in landmarks:
            if name_of(path) == ".git" and not leaf(self.state(path)):
                self.git_dirs.add(path)
            elif name_of(path) == "HEAD" and looks_like_git_dir(parent(path), self.state):
                self.git_dirs.add(parent(path))
        # A common folder needs no HEAD of its own for git to obey its settings.
        common = map(self.common_dir, self.git_dirs)
        self.git_dirs |= {folder for folder in common if within(folder, *self._tree.roots)}
        work_trees = {git_dir: [parent(git_dir)] for git_dir in self.git_dirs}
        for path in landmarks:
            if name_of(path) == ".git" and leaf(self.state(path)):
                self.files.add(path)
                target = self.git_dir_named(path)
                work_trees.setdefault(self.common_dir(target), []).append(parent(path))
            elif name_of(path) not in GIT_PARTS and not self._place(parent(path))[2]:
                self._take(path, "autorun" if self._is_link(path) else None)
        for git_dir in self.git_dirs:
            places = work_trees.get(self.common_dir(git_dir), [])
            self._take_git_dir(git_dir, [git_dir, *places])
        self._take_home([place for places in work_trees.values() for place in places])

    def git_dir_named(self, marker: str) -> str:
        """The git folder that a `.git` folder, link or file stands for."""
        target = self._lead(marker, "autorun")
        if (entry := self.state(target)) and entry.is_file:
            named = self._contents.text(entry).removeprefix("gitdir: ").rstrip("\r\n")
            return self._lead(os.path.join(parent(marker), named), "autorun")
        return target

    def common_dir(self, git_dir: str) -> str:
        named = self._contents.text(self.state(f"{git_dir}/commondir")).rstrip("\r\n")
        return self._lead(os.path.join(git_dir, named), "autorun") if named else git_dir

    def _take_git_dir(self, git_dir: str, places: list[str]) -> None:
        for name in names.GIT_GUARDED:
            self._take(f"{git_dir}/{name}", None, places)
        for name in names.GIT_SETTINGS:
            self._take_settings(f"{git_dir}/{name}", places)

    def _take_home(self, places: list[str]) -> None:
        """The user's own settings may lead into the workspace, as with a dotfiles repository."""
        home = os.path.expanduser("~")
        for path in ("/etc/gitconfig", f"{home}/.gitconfig", f"{_config_home()}/git/config"):
            self._take_settings(path, places, users=True)
        if path := os.environ.get("GIT_CONFIG_GLOBAL", ""):
            self._take_settings(path, places, users=True)
        for folder in (str(tau_home()), f"{home}/.agents", f"{home}/.claude", f"{home}/.codex"):
            for path in _home_links(folder):
                self._follow(path, "memory", [])

    def _take_settings(self, path: str, places: list[str], *, users: bool = False) -> None:
        real = self._lead(path, "autorun")
        if not self._is_new(real, "settings") or _too_deep():
            return
        if within(real, *self._tree.roots):
            self.settings.add(real)
            if self.spot(real) is None:
                self._follow(real, "autorun", [])
            text = self._contents.text(self.state(real), _TEXT_LIMIT)
        else:
            text = read_small_text(real, _TEXT_LIMIT)
        for setting in gitconfig.parse(text) or ():
            value = os.path.expanduser(setting.value.replace("\0", ""))
            if setting.section in ("include", "includeif") and setting.key == "path":
                self._take_settings(os.path.join(parent(path), value), places, users=users)
            elif setting.pattern == "core.hookspath":
                for place in places:
                    self._take_hooks(os.path.join(place, value), places)
            elif setting.pattern == "core.worktree":
                places = [*places, self._lead(os.path.join(parent(path), value), "autorun")]
            elif setting.pattern == "core.excludesfile":
                self.ignore_file = value if users else self.ignore_file
            elif _may_name_a_program(setting):
                self._take_scripts(setting.value, places, any_file=setting.section != "alias")

    def _take_hooks(self, folder: str, places: list[str]) -> None:
        if not within(self._lead(folder, "autorun"), *self._tree.roots):
            return
        # Only a folder of its own is guarded whole: hooks may also live in `scripts`.
        if "hook" in name_of(folder.rstrip("/")):
            self._follow(folder, "autorun", places)
        for hook in names.HOOKS:
            self._follow(f"{folder}/{hook}", "autorun", places)

    def _take_scripts(self, text: str, places: list[str], *, any_file: bool = False) -> None:
        text = re.sub(r"(?m)^\s*#.*", "", text)
        interpreted = set(_INTERPRETED.findall(text))
        for word in set(re.findall(r"[\w@+./-]+", text)):
            for path in (word, *(f"{place}/{word}" for place in places)):
                entry = leaf(self.state(os.path.normpath(path)))
                script = entry and (any_file or entry.mode & 0o111 or word in interpreted)
                awaited = not entry and word.startswith("./") and path != word and word[-1] != "/"
                if (script or (awaited and not self.state(os.path.normpath(path)))) and (
                    not self._tree.disposable_root(os.path.normpath(path))
                ):
                    self._follow(path, "autorun", [])
        for manager, files in names.HOOK_MANAGERS.items():
            for path in (f"{place}/{file}" for place in places for file in files):
                if manager in text:
                    self._follow(path, "autorun", [])

    def _take(self, top: str, link_kind: Kind | None, places: list[str] | None = None) -> None:
        """Note what is guarded at or under a path, and follow where it leads."""
        for path, entry in self._leaves(top):
            spot = self.spot(path)
            if not (kind := spot.kind if spot else link_kind):
                continue
            self.files.add(path)
            name = name_of(path)
            scope = [spot.anchor] if places is None and spot else places or []
            if entry.is_link:
                self._follow(path, kind, scope)
                entry = self.state(self._lead(path, kind)) or entry
            if name in names.IMPORTING:
                self._take_imports(path, entry)
            elif scope and (name in names.HOOKS or name.startswith(".envrc")):
                script = self._contents.of(entry, _SCRIPT_LIMIT) or b""
                self._take_scripts(os.fsdecode(script), scope)

    def _take_imports(self, path: str, entry: Entry) -> None:
        # A README is imported as a description, and editing it is ordinary work.
        for name in re.findall(
            r"(?<!\S)@([\w./-]+\.(?:md|txt))\b", self._contents.text(entry, _TEXT_LIMIT)
        ):
            target = os.path.join(parent(path), name)
            real = self._lead(target, "memory")
            if (
                not name_of(name).startswith("README")
                and self._is_new(real, "import")
                and not _too_deep()
            ):
                self._follow(target, "memory", [])
                if imported := self.state(real):
                    self._take_imports(real, imported)

    def _follow(self, path: str, kind: Kind, places: list[str]) -> None:
        real = self._lead(path, kind)
        if real in self._tree.roots:
            real += "/SKILL.md"  # The whole project is a skill.
        if within(real, *self._tree.roots) and real not in self.followed and not _too_deep():
            self.followed[real] = kind
            if (entry := self.state(real)) and entry.is_folder:
                self._places.clear()
            self._take(real, kind, places)

    def _lead(self, path: str, kind: Kind) -> str:
        real, steps = resolve(path.replace("\0", ""), self._tree.roots, self.state, self._contents)
        for step in steps:
            self.steps.setdefault(step, kind)
        return real

    def _leaves(self, top: str) -> Iterator[tuple[str, Entry]]:
        pending = [top]
        while pending:
            if entry := self.state(path := pending.pop()):
                if not entry.is_folder:
                    yield path, entry
                elif not path.endswith(names.UNGUARDED):
                    pending += self._tree.ever_in(path)

    def _is_link(self, path: str) -> bool:
        return bool((entry := self.state(path)) and entry.is_link)

    def _is_new(self, path: str, role: str) -> bool:
        new = (path, role) not in self._seen
        self._seen.add((path, role))
        return new


def _nested(outer: Spot | None, inner: Spot | None) -> Spot | None:
    """`.agents/AGENTS.md` speaks for the folder that holds `.agents`."""
    return outer._replace(kind=inner.kind) if outer and inner else outer or inner


def _too_deep() -> bool:
    """Ends a planted chain of links or includes, far beyond where git or the kernel would."""
    try:
        sys._getframe(sys.getrecursionlimit() // 2)
    except ValueError:
        return False
    return True


def _obeyed_by_git(inner: str) -> bool:
    first = inner.partition("/")[0]
    guarded = inner in names.GIT_GUARDED or first in names.GIT_GUARDED
    return guarded and not inner.endswith(".sample")


def _may_name_a_program(setting: Setting) -> bool:
    if setting.key in ("name", "email", "url", "fetch", "merge", "template"):
        return False
    return any(sign in setting.value for sign in "/. ") and not setting.is_harmless


def _config_home() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def _home_links(folder: str) -> Iterator[str]:
    for name in ("AGENTS.md", "CLAUDE.md", "SYSTEM.md", "APPEND_SYSTEM.md"):
        if os.path.exists(path := f"{folder}/{name}"):
            yield path
    for name in ("skills", "prompts", "extensions"):
        if os.path.isdir(path := f"{folder}/{name}") and os.access(path, os.R_OK):
            yield path
            yield from (item.path for item in os.scandir(path) if item.is_symlink())
