"""For a jail that root starts: makes the system's files another user's.

Root reads its own private files with no capability. On a mount whose owners are unmapped, the
kernel grants it only what it grants everyone, at any depth and for files made later too. That
takes the machine's real root and a filesystem with id-mapped mounts; elsewhere, what
`system.py` finds and hides at start is all there is.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from taut.jail.programs import find_program
from taut.jail.system import hide_roots_files
from taut.jail.view import View
from taut.paths import within

_FOLDERS = ("/etc", "/opt", "/usr")


def unown_system_folders(view: View) -> None:
    """Gives the calling thread a mount namespace of its own, in which to start bubblewrap."""
    if os.geteuid() != 0:
        return
    # A workspace or a grant inside such a folder must keep its owner.
    shown = [mount.source for mount in view.mounts.values() if mount.kind in ("read", "write")]
    folders = [f for f in _FOLDERS if not any(within(path, f) and path != f for path in shown)]
    if "/etc" not in list(_unown(folders)):
        hide_roots_files(view, "/etc")


def _unown(folders: list[str]) -> Iterator[str]:
    """Yields those for which it worked."""
    from taut.jail import mounts

    if not (unshare := find_program("unshare")):
        return
    with suppress(OSError), ExitStack() as opened:

        def closed_later(descriptor: int) -> int:
            opened.callback(os.close, descriptor)
            return descriptor

        os.unshare(os.CLONE_NEWNS)
        mounts.keep_private()
        nobody = closed_later(_namespace_without_root(unshare))
        for folder in folders:
            with suppress(OSError):
                tree = closed_later(mounts.clone(folder))
                mounts.restrict(tree, mounts.ID_MAPPED, users=nobody)
                mounts.attach(tree, closed_later(os.open(folder, os.O_PATH)))
                yield folder


def _namespace_without_root(unshare: str) -> int:
    pipe = subprocess.PIPE
    command = [unshare, "--user", "/bin/sh", "-c", "echo; read end"]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env={}) as holder:
        assert holder.stdout is not None
        holder.stdout.readline()
        try:
            for name in ("uid_map", "gid_map"):
                with open(f"/proc/{holder.pid}/{name}", "w") as mapping:
                    mapping.write("65534 65534 1")
            return os.open(f"/proc/{holder.pid}/ns/user", os.O_RDONLY)
        finally:
            holder.kill()
