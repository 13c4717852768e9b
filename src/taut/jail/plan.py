"""Decides what the agent's jail shows, from the workspace and the policy."""

import os
import pwd
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from taut.errors import TautError
from taut.jail.environment import pass_environment
from taut.jail.settings import Settings
from taut.jail.system import system_view
from taut.jail.toolchains import safe_to_show, show_toolchains
from taut.jail.view import HOME, View
from taut.paths import lineage, trace_links, within
from taut.policy.locations import key_dir, make_private, project_dir, state_dir, tau_home
from taut.policy.schema import Policy
from taut.policy.workspace import Workspace, pointer_target

__all__ = ["keep_read_only", "plan_view", "system_view"]

# Caches outside ~/.cache, linked into it.
_CACHES = {
    ".npm": "npm",
    ".cargo/registry": "cargo-registry",
    ".cargo/git": "cargo-git",
    ".m2/repository": "maven",
    ".gradle/caches": "gradle",
    ".local/share/pnpm/store": "pnpm-store",
    "go/pkg": "go-modules",
}
_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def plan_view(
    workspace: Workspace, policy: Policy, environ: Mapping[str, str] = os.environ
) -> View:
    view = system_view()
    root = str(workspace.root)
    _show_caches(view, workspace)
    _show_workspace(view, workspace, policy)
    _show_grants(view, root, policy)
    pass_environment(view, environ, policy, root)
    show_toolchains(view, environ, root)
    Settings(view, environ, policy, root).regenerate()
    _hide_taus_home(view, policy)
    readable = _show_agent_resources(view, root)
    _protect(view, policy)
    _link_from_home(view, [workspace.root, *policy.allow_read, *policy.allow_write, *readable])
    _name_private_home(view)
    return view


def _show_caches(view: View, workspace: Workspace) -> None:
    cache = make_private(project_dir(workspace.root) / "cache")
    view.show(cache, writable=True, at=f"{HOME}/.cache")
    for place, name in _CACHES.items():
        with suppress(OSError):
            os.mkdir(cache / name)
        view.link(f"{HOME}/{place}", f"{HOME}/.cache/{name}")


def _show_workspace(view: View, workspace: Workspace, policy: Policy) -> None:
    view.show(workspace.root, writable=not policy.read_only)
    common = workspace.common_dir
    if common is None:
        return
    if not within(common, workspace.root):
        view.show(common, writable=not policy.read_only)
    # git takes a worktree whose `.git` it cannot see for deleted, and prunes it.
    for entry in (common / "worktrees").glob("*"):
        marker = pointer_target(entry / "gitdir")
        if marker and not view.shows(marker) and pointer_target(marker, "gitdir: ") == entry:
            view.show(marker)


def _show_grants(view: View, root: str, policy: Policy) -> None:
    writable = [root, *(os.path.realpath(path) for path in policy.allow_write)]
    for key, paths in (("allow_write", policy.allow_write), ("allow_read", policy.allow_read)):
        flag = "--" + key.replace("_", "-")
        for path in paths:
            real, links = trace_links(path)
            for link in links:
                if any(within(link, area) and not within(real, area) for area in writable):
                    raise TautError(
                        f"{path} leads through the link {link}, which the agent can repoint."
                        f" If you mean its target, grant that: {flag} {real}"
                    )
            if not os.path.exists(real):
                # A standing grant such as ../sibling need not exist beside every project.
                if policy.sources.get((f"files.{key}", str(path))) == flag and not view.writes(
                    real
                ):
                    raise TautError(f"{flag}: {path} does not exist. Check it, or create it first.")
            elif key == "allow_read":
                if not view.writes(real):
                    view.show(path)
            elif not view.writes(real):
                _check_writable(real)
                view.show(path, writable=True)


def _check_writable(path: str) -> None:
    if within(os.path.realpath(Path.home()), path):
        raise TautError(f"{path} holds your whole home. Grant writing to a folder inside it.")
    if any(within(path, os.path.realpath(own)) for own in (tau_home(), key_dir())):
        raise TautError(f"{path} is in tau's or taut's own data, which is never writable.")


def _hide_taus_home(view: View, policy: Policy) -> None:
    """Whatever grant or workspace lies above them."""
    if view.shows(os.path.realpath(key_dir())):
        key_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    for own in (tau_home(), tau_home() / "credentials.json", state_dir(), key_dir()):
        _pin(view, own)
        view.hide(own)
    for path in policy.allow_read:
        if any(
            within(os.path.realpath(path), os.path.realpath(o)) for o in (state_dir(), key_dir())
        ):
            raise TautError(f"{path} holds taut's record, vault or keys, which never show.")


def _show_agent_resources(view: View, root: str) -> list[Path]:
    """The model opens skills and tau's own documentation with `read`."""
    homes = (tau_home(), Path.home() / ".agents")
    folders = [home / name for home in homes for name in ("skills", "prompts")]
    linked = [entry for folder in folders for entry in folder.glob("*") if entry.is_symlink()]
    tau = find_spec("tau_coding")
    documentation = [Path(tau.origin).with_name("data")] if tau and tau.origin else []
    for path in (*folders, *linked, *documentation):
        if safe_to_show(view, str(path), root):
            view.include(path)
    return [folder for folder in folders if folder.exists()]


def _protect(view: View, policy: Policy) -> None:
    """Keep read-only what taut runs or obeys, even inside a writable folder."""
    install = (os.path.dirname(_PACKAGE), sys.prefix, sys.base_prefix, sys.executable)
    obeyed = [Path.home() / ".agents", *policy.files]
    for folder in (tau_home(), tau_home() / "extensions"):
        obeyed += [entry for entry in folder.glob("*") if entry.is_symlink()]
    for path in (*map(Path, install), *obeyed):
        keep_read_only(view, path)


def keep_read_only(view: View, path: str | Path) -> None:
    real = os.path.realpath(path)
    if os.path.exists(real) and view.writes(real):
        _pin(view, path)
        view.show(real)


def _pin(view: View, path: str | Path) -> None:
    """A mount point cannot be renamed, so make one of each writable folder on the way."""
    real, links = trace_links(path)
    for link in links:
        if view.writes(link) and not within(link, sys.prefix):
            raise TautError(
                f"{path} leads through the link {link}, which the agent could repoint."
                f" Name it by its real path: {real}"
            )
    for folder in lineage(os.path.dirname(real)):
        if view.writes(folder):
            view.show(folder, writable=True)


def _link_from_home(view: View, paths: list[Path]) -> None:
    """Make `~/x` reach what shows of the real home."""
    home = Path.home()
    for path in paths:
        if within(home, path):
            inside = [Path(entry.name) for entry in home.iterdir()]
        else:
            bases = (base for base in (home, home.resolve()) if within(path, base))
            inside = [path.relative_to(base) for base in bases][:1]
        for relative in inside:
            # Dot folders stay the private home's, where tools write.
            name = relative if str(relative).startswith(".") else relative.parts[0]
            link = f"{HOME}/{name}"
            taken = (p for p in view.mounts if p != HOME and within(p, HOME))
            if not any(within(link, other) or within(other, link) for other in taken):
                view.link(link, home / name)


def _name_private_home(view: View) -> None:
    """Java and ssh take the home folder from the password file, not from HOME."""
    with suppress(KeyError, FileNotFoundError):
        user = pwd.getpwuid(os.getuid())
        lines = Path("/etc/passwd").read_bytes().splitlines(keepends=True)
        own = f"{user.pw_name}:x:{user.pw_uid}:{user.pw_gid}::{HOME}:{user.pw_shell}\n"
        others = (line for line in lines if not line.startswith(os.fsencode(f"{user.pw_name}:")))
        view.put(os.path.realpath("/etc/passwd"), os.fsencode(own) + b"".join(others))
