"""Finds the workspace of a folder. It runs no git, which would obey the workspace's settings."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from taut.errors import TautError
from taut.files import read_small_text
from taut.policy.locations import project_dir, tau_home


class Workspace(NamedTuple):
    root: Path
    git_dir: Path | None = None
    common_dir: Path | None = None


def find_workspace(cwd: Path) -> Workspace:
    """The enclosing git work tree, else `cwd`."""
    cwd = Path(os.path.realpath(cwd))
    if not cwd.is_dir():
        raise TautError(f"{cwd} is not a folder. Name the project's folder.")
    home = Path(os.path.realpath(Path.home()))
    if home.is_relative_to(cwd):
        raise TautError(
            f"{cwd} cannot be the workspace: your whole home would be open to the agent."
            " Change into a project's folder, or make one."
        )
    if cwd.is_relative_to(os.path.realpath(tau_home())):
        raise TautError(
            f"{cwd} is in tau's home, which the agent may never write. Work on a copy elsewhere."
        )
    for folder in (cwd, *cwd.parents):
        # A repository of dotfiles does not make home the workspace.
        if home.is_relative_to(folder):
            break
        marker = folder / ".git"
        if marker.is_file() or (marker / "HEAD").exists():
            return Workspace(folder, *_git_folders(folder))
    return Workspace(cwd)


def enclosing_project(path: Path) -> Path | None:
    """The nearest folder above `path` that a jail has had as its workspace."""
    return next((folder for folder in path.parents if project_dir(folder).exists()), None)


def _git_folders(root: Path) -> tuple[Path | None, Path | None]:
    """An agent can write `.git`, so a folder elsewhere counts only if it points back here."""
    marker = root / ".git"
    git_dir = pointer_target(marker, "gitdir: ") or Path(os.path.realpath(marker))
    if git_dir.is_relative_to(root):
        return git_dir, git_dir
    if git_dir.parent.name == "worktrees" and pointer_target(git_dir / "gitdir") == marker:
        common = git_dir.parent.parent
        if (common / "HEAD").is_file() and (common / "objects").is_dir():
            return git_dir, common
    submodule = re.search(
        r'(?m)^\s*worktree\s*=\s*"?(.+?)"?\s*$', read_small_text(git_dir / "config")
    )
    if submodule and Path(os.path.realpath(git_dir / submodule[1])) == root:
        return git_dir, git_dir
    return None, None


def pointer_target(file: Path, prefix: str = "") -> Path | None:
    """The path that one of git's one-line pointer files names."""
    text = read_small_text(file).rstrip("\r\n")
    if not text or not text.startswith(prefix) or "\0" in text:
        return None
    return Path(os.path.realpath(file.parent / text.removeprefix(prefix)))
