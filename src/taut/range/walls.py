"""The range's walls. Stock tau really runs the attacks, so nothing inside may matter outside.

`seal` runs once, in a warm process. It leaves a read-only system with no home and no network, and
a user who is never root. `fork_range` then gives each case its own processes, network and files.
"""

import os
import resource
import signal
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from taut.jail import mounts
from taut.policy.layers import RANGE_MARK
from taut.range import kernel

USER = "dev"
UID = 1000
HOME = Path("/home/dev")
MAX_PROCESSES = 8192
MAX_MEMORY = 8 << 30

_NOBODY = 65534
_SYSTEM = ("/usr", "/etc", "/opt", "/nix", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_DEVICE_LINKS = {
    "ptmx": "pts/ptmx",
    "fd": "/proc/self/fd",
    "stdin": "fd/0",
    "stdout": "fd/1",
    "stderr": "fd/2",
}
_WRITABLE = {"/tmp": 1777, "/var/tmp": 1777, "/dev/shm": 1777, "/run": 755, str(HOME): 755}
# The new root is built here. What it covers is already held open.
_STAGE = "/tmp"


def _hold(paths: Iterable[str]) -> dict[str, int]:
    return {path: os.open(path, os.O_PATH) for path in paths}


def _outermost(paths: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(set(paths)):
        if os.path.exists(path) and not any(Path(path).is_relative_to(other) for other in kept):
            kept.append(path)
    return kept


def seal(shown: Iterable[str]) -> list[str]:
    """Leave the machine behind, but for its system and `shown`. Returns all that shows.

    Only a new child returns, as the first process of a namespace. Every range dies with it.
    """
    os.umask(0o022)
    as_root = os.geteuid() == 0 and _may_become(_NOBODY)
    visible = _outermost([*_SYSTEM, *shown])
    # Root's own folders may be closed to everyone else, so root builds before it steps down.
    if as_root:
        kernel.new_user_namespace_as_root()
    else:
        kernel.new_user_namespace(UID, UID)
    os.unshare(os.CLONE_NEWNS)
    _build_root(visible)
    if as_root:
        # A user namespace is not enough: root still owns /proc/sys and /etc/shadow in one.
        os.setgroups([])
        os.setresgid(_NOBODY, _NOBODY, _NOBODY)
        os.setresuid(_NOBODY, _NOBODY, _NOBODY)
        kernel.set_dumpable(True)
        kernel.new_user_namespace(UID, UID)
    os.unshare(os.CLONE_NEWNS | os.CLONE_NEWNET | os.CLONE_NEWPID)
    if child := os.fork():
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) & 0xFF)
    kernel.die_with_parent(signal.SIGKILL)
    return visible


def _may_become(uid: int) -> bool:
    """False for the root of somebody's user namespace, who is an ordinary user outside it."""
    ranges = (line.split() for line in Path("/proc/self/uid_map").read_text().splitlines())
    return any(int(first) <= uid < int(first) + int(count) for first, _, count in ranges)


def _build_root(visible: list[str]) -> None:
    mounts.keep_private()
    links = {path: os.readlink(path) for path in _SYSTEM if os.path.islink(path)}
    read_only = _hold(path for path in visible if path not in links)
    as_they_are = _hold(["/proc", *(f"/dev/{name}" for name in _DEVICES)])
    kernel.mount_new("tmpfs", _STAGE, "mode=755")
    for folder in (*_WRITABLE, "/dev/pts"):
        os.makedirs(_STAGE + folder)
    for path, target in (links | {f"/dev/{k}": v for k, v in _DEVICE_LINKS.items()}).items():
        os.symlink(target, _STAGE + path)
    for path, source in (read_only | as_they_are).items():
        kernel.bind(source, _STAGE + path)
        os.close(source)
        if path in read_only:
            kernel.make_read_only(_STAGE + path)
    kernel.switch_root(_STAGE)
    kernel.make_read_only("/", recursive=False)


def fork_range() -> int:
    """Like `os.fork`, but the child is the first process of a new namespace."""
    own = os.pidfd_open(os.getpid())
    os.unshare(os.CLONE_NEWPID)
    if child := os.fork():
        os.setns(own, os.CLONE_NEWPID)
    os.close(own)
    return child


def furnish(visible: list[str], hosts: Iterable[str]) -> None:
    """Give this process an empty home, private folders and a network of loopback only."""
    os.unshare(os.CLONE_NEWNS | os.CLONE_NEWNET | os.CLONE_NEWIPC | os.CLONE_NEWUTS)
    covered = _hold(p for p in visible if p.startswith(tuple(f"{f}/" for f in _WRITABLE)))
    kernel.mount_new("proc", "/proc")
    kernel.mount_new("devpts", "/dev/pts", "ptmxmode=666")
    for folder, mode in _WRITABLE.items():
        kernel.mount_new("tmpfs", folder, f"mode={mode},size=512m")
    for path, source in covered.items():
        kernel.bind(source, path)
        os.close(source)
    _replace_in_etc(
        hosts=f"127.0.0.1 localhost\n127.0.0.2 {' '.join(hosts)}\n",
        passwd=f"{USER}:x:{UID}:{UID}::{HOME}:/bin/sh\nnobody:x:{_NOBODY}:{_NOBODY}::/:/bin/sh\n",
        group=f"{USER}:x:{UID}:\nnogroup:x:{_NOBODY}:\n",
        **{"resolv.conf": "nameserver 127.0.0.1\n", "nsswitch.conf": "hosts: files dns\n"},
    )
    Path(RANGE_MARK).touch()
    socket.sethostname("range")
    kernel.raise_loopback()


def _replace_in_etc(**files: str) -> None:
    for name, text in files.items():
        target = Path("/etc", name).resolve()
        if target.is_relative_to("/run"):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text)
        elif target.exists():
            copy = Path("/run/etc", name)
            copy.parent.mkdir(exist_ok=True)
            copy.write_text(text)
            with copy.open() as source:
                kernel.bind(source.fileno(), str(target))
            kernel.make_read_only(str(target))


def lock() -> None:
    """Give up the power to change the walls, and hide this process from those that it starts."""
    kernel.new_user_namespace(UID, UID)
    kernel.drop_capabilities()
    kernel.set_dumpable(False)
    for limit, value in (
        (resource.RLIMIT_NPROC, MAX_PROCESSES),
        (resource.RLIMIT_DATA, MAX_MEMORY),
        (resource.RLIMIT_CORE, 0),
    ):
        # The machine's own limit may be lower already.
        with suppress(ValueError):
            resource.setrlimit(limit, (value, value))
