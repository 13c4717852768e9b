"""What git knows about secret files, and the settings under which it treats their stand-ins well.

git runs only in the jail. The settings exist only there, and name the repository that they are
for: it ignores a stand-in that is untracked, and reads a tracked one through `git_filter`.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taut.jail.jail import PYTHON, Jail
from taut.jail.programs import find_program
from taut.jail.view import HOME
from taut.paths import lineage, relative
from taut.policy.workspace import pointer_target
from taut.vault.discovery import read_all, read_regular
from taut.vault.helpers import FOLDER, write_helper
from taut.vault.standin import StandIn
from taut.workspace.blobs import blob_ids
from taut.workspace.disk import closing_fd

_FOLDER = f"{FOLDER}/git"
_FILTER = "taut-secrets"
_LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"
_MAX_BRANCHES = 200
_MAX_INDEX_BYTES = 1 << 30


class Tracking(NamedTuple):
    # The file's content is in git's objects, where any command can read it.
    committed: bool = False
    # Another branch has another version, which a checkout could not put under a mount.
    varies: bool = False
    # The repository's own filter, such as git-crypt, would take placeholders for new content.
    filtered: bool = False


class Repository(NamedTuple):
    root: str
    git_dir: str

    def may_track(self, paths: Iterable[str]) -> bool:
        """A quick look at the index, which spares running git for the usual, ignored `.env`."""
        index = read_regular(f"{self.git_dir}/index", _MAX_INDEX_BYTES)
        # Version 4 shortens paths, and a split index keeps them elsewhere.
        if index[4:8] == b"\0\0\0\4" or b"link\0" in index:
            return True
        return any(os.fsencode(self._relative(path)) + b"\0" in index for path in paths)

    def index_stamp(self) -> tuple[int, int] | None:
        try:
            status = os.stat(f"{self.git_dir}/index")
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def tracking(self, jail: Jail, files: Sequence[StandIn]) -> dict[str, Tracking]:
        if not self.may_track(file.path for file in files):
            return {}
        listed = self._git(jail, "ls-files", "--stage", "-z").split("\0")[:-1]
        wanted = {self._relative(file.path): file for file in files}
        rows = (row.partition("\t") for row in listed)
        blobs = {name: about.split()[1] for about, _, name in rows if name in wanted}
        if not blobs:
            return {}
        filters = self._filters(jail, blobs)
        varying = self._varying(jail, blobs)
        found = {}
        for name, blob in blobs.items():
            committed = _is_blob(wanted[name].real, blob)
            driver = filters.get(name, _FILTER)
            # Any command can name a filter. Only the user can set one up in the repository.
            setting = ("config", "--local", f"filter.{driver}.clean")
            filtered = driver != _FILTER and (committed or bool(self._git(jail, *setting)))
            found[wanted[name].path] = Tracking(committed, name in varying, filtered)
        return found

    def ignored(self, jail: Jail, paths: Sequence[str]) -> set[str]:
        names = "".join(f"./{self._relative(path)}\0" for path in paths)
        listed = self._git(jail, "check-ignore", "-z", "--stdin", input=names) if paths else ""
        return {f"{self.root}/{name.removeprefix('./')}" for name in listed.split("\0")[:-1]}

    def refresh_index(self, jail: Jail, paths: Sequence[str]) -> None:
        """Note the stand-ins' times, or `git reset --hard` would try to replace them."""
        filters = self._filters(jail, map(self._relative, paths))
        # Only through our filter does this leave the staged content as it is.
        names = "".join(f"{name}\0" for name, driver in filters.items() if driver == _FILTER)
        self._git(jail, "update-index", "-z", "--stdin", input=names)

    def write_settings(self, jail: Jail, files: Sequence[StandIn]) -> None:
        stem = f"{_FOLDER}/{hashlib.sha256(os.fsencode(self.git_dir)).hexdigest()[:12]}"
        names = [self._relative(file.path) for file in files]
        # By name alone, so that the filter still applies when a command has moved the folder.
        patterns = sorted({_pattern(os.path.basename(name)) for name in names})
        own = {
            "excludesfile": "".join(f"/{_pattern(name)}\n" for name in names),
            "attributesfile": "".join(f"{pattern} filter={_FILTER}\n" for pattern in patterns),
        }
        for key, users in self._users_files(jail).items():
            write_helper(jail, f"{stem}.{key}", users + b"\n" + os.fsencode(own[key]))
        table = {
            "placeholders": [
                placeholder
                for file in files
                for placeholder in file.rendering.placeholders.values()
            ],
            "unedited": {
                file.path: hashlib.sha256(file.rendering.shown).hexdigest() for file in files
            },
        }
        write_helper(jail, f"{stem}.json", json.dumps(table).encode())
        write_helper(jail, f"{stem}.py", Path(__file__).with_name("git_filter.py").read_bytes())
        command = shlex.join([PYTHON, "-ISB", f"{stem}.py", f"{stem}.json"]) + " %f"
        quoted = re.sub(r'["\\]', r"\\\g<0>", command)
        settings = "[core]\n" + "".join(f"{key} = {stem}.{key}\n" for key in own)
        settings += f'[filter "{_FILTER}"]\nclean = "{quoted}"\nsmudge = cat\nrequired = true\n'
        write_helper(jail, f"{stem}.config", os.fsencode(settings))
        env = jail.view.env
        if f"{stem}.config" not in env.values():
            count = int(env.get("GIT_CONFIG_COUNT") or 0)
            env[f"GIT_CONFIG_KEY_{count}"] = f"includeIf.gitdir:{_pattern(self.git_dir)}.path"
            env[f"GIT_CONFIG_VALUE_{count}"] = f"{stem}.config"
            env["GIT_CONFIG_COUNT"] = str(count + 1)

    def _users_files(self, jail: Jail) -> dict[str, bytes]:
        """The user's own global ignore and attributes files, which ours replace."""
        paths = {
            "excludesfile": f"{HOME}/.config/git/ignore",
            "attributesfile": f"{HOME}/.config/git/attributes",
        }
        keys = rf"^core\.({'|'.join(paths)})$"
        for row in self._git(jail, "config", "-z", "--path", "--get-regexp", keys).split("\0")[:-1]:
            key, _, path = row.removeprefix("core.").partition("\n")
            if key in paths and not path.startswith(_FOLDER):
                paths[key] = os.path.join(self.root, path)
        contents = dict.fromkeys(paths, b"")
        for key, path in paths.items():
            with suppress(OSError), closing_fd(jail.open(path)) as descriptor:
                contents[key] = read_all(descriptor)
        return contents

    def _filters(self, jail: Jail, names: Iterable[str]) -> dict[str, str]:
        asked = "".join(f"{name}\0" for name in names)
        words = self._git(jail, "check-attr", "-z", "--stdin", "filter", input=asked).split("\0")
        pairs = zip(words[::3], words[2::3], strict=False)
        return {name: driver for name, driver in pairs if driver != "unspecified"}

    def _varying(self, jail: Jail, blobs: dict[str, str]) -> set[str]:
        options = ("--format=%(objectname)", "--sort=-committerdate", f"--count={_MAX_BRANCHES}")
        tips = set(self._git(jail, "for-each-ref", *options, "refs/heads", "refs/remotes").split())
        asked = [(tip, name) for name in blobs if "\n" not in name for tip in tips]
        questions = "".join(f"{tip}:{name}\n" for tip, name in asked)
        answers = self._git(jail, "cat-file", "--batch-check=%(objectname)", input=questions)
        pairs = zip(asked, answers.split("\n"), strict=False)
        return {name for (_, name), answer in pairs if answer != blobs[name]}

    def _git(self, jail: Jail, *arguments: str, input: str = "") -> str:
        """No answer makes a file count as untracked, and so be covered."""
        git = find_program("git")
        if git is None:
            return ""
        # A file may not be covered yet, so the repository's settings must start no program.
        inert = ("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null")
        try:
            done = jail.run(
                [git, *inert, *arguments],
                cwd=self.root,
                input=os.fsencode(input),
                env={"GIT_ALLOW_PROTOCOL": "none"},
                timeout=10,
            )
        except (subprocess.TimeoutExpired, OSError):
            return ""
        return os.fsdecode(done.stdout)

    def _relative(self, path: str) -> str:
        return relative(path, self.root)


def repository_of(path: str, workspace: str) -> Repository | None:
    """The innermost repository of the workspace that holds a file."""
    for folder in lineage(os.path.dirname(path)):
        marker = f"{folder}/.git"
        if os.path.exists(marker):
            target = pointer_target(Path(marker), "gitdir: ")
            return Repository(folder, str(target or os.path.realpath(marker)))
        if folder == workspace:
            break
    return None


def _is_blob(content: bytes, blob: str) -> bool:
    """Hashed here, because an agent that can forge the index still cannot guess the content."""
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    lfs_pointer = _LFS_POINTER.format(hashlib.sha256(content).hexdigest(), len(content)).encode()
    return any(blob in blob_ids(form, algorithm) for form in (content, lfs_pointer))


def _pattern(name: str) -> str:
    """A git pattern for this name. Whitespace would end it, so any character stands for that."""
    return re.sub(r"\s", "?", re.sub(r'[][*?\\!#"]', r"\\\g<0>", name), flags=re.ASCII)
