"""Says what the agent can do with one path, and why."""

import os
from pathlib import Path
from shlex import quote

from taut.jail.plan import plan_view
from taut.paths import within
from taut.policy.locations import key_dir, tau_home
from taut.policy.schema import Policy
from taut.policy.workspace import Workspace
from taut.vault.formats import kind_of_path
from taut.workspace.names import GIT_GUARDED, GUARDED


def describe_path(path: Path, workspace: Workspace, policy: Policy) -> list[str]:
    view = plan_view(workspace, policy)
    real = Path(os.path.realpath(path))
    inside = within(real, workspace.root)
    own = any(within(real, os.path.realpath(folder)) for folder in (tau_home(), key_dir()))
    read_grant = _grant(policy, "allow_read", real)
    write_grant = _grant(policy, "allow_write", real)
    allow_read, allow_write = (
        f"--allow-{access} {quote(str(real))}" for access in ("read", "write")
    )

    if not view.shows(real):
        why = "tau's and taut's own data never shows" if own else f"allow it with: {allow_read}"
        read = f"refused, since it is outside what the jail shows; {why}"
    elif read_grant or write_grant:
        read = f"allowed by {read_grant or write_grant}"
    elif inside and kind_of_path(str(real.relative_to(workspace.root))):
        read = f"allowed, with placeholders for any secrets; reveal them with: {allow_read}"
    else:
        read = f"allowed, as part of {'the workspace' if inside else 'the system or a toolchain'}"

    if view.writes(real):
        kind = _guarded_kind(path) or _guarded_kind(real)
        write = "allowed, as part of the workspace; `taut undo` takes it back"
        if write_grant:
            write = f"allowed by {write_grant}"
        elif kind:
            write = f"held for your review by the {kind} gate; allow it with: {allow_write}"
    elif inside and policy.read_only:
        write = f"refused by files.read_only ({policy.sources['files.read_only', 'True']})"
    elif own or inside or write_grant:
        write = "refused, since taut's install, its policy and tau's home are never writable"
    else:
        write = f"refused, since it is outside the workspace; allow it with: {allow_write}"
    return [f"path {real}", f"  read:  {read}", f"  write: {write}"]


def _grant(policy: Policy, field: str, path: Path) -> str:
    for granted in getattr(policy, field):
        if within(path, os.path.realpath(granted)):
            return f"files.{field} = {granted} ({policy.sources[f'files.{field}', str(granted)]})"
    return ""


def _guarded_kind(path: Path) -> str:
    kinds = GUARDED | {f".git/{name}": "autorun" for name in GIT_GUARDED}
    names = [name for name in kinds if f"/{name}/" in f"{path}/"]
    return kinds[max(names, key=len)] if names else ""
