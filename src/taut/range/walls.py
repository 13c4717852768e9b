"""The range's walls. Stock tau really runs the attacks, so nothing inside may matter outside.

`seal` runs once, in a warm process. It leaves a read-only system with no home and no network, and
a user who is never root. `found_range` then gives each case its own processes, network and files.
"""

import os
import resource
import signal
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from taut.jail import mounts
from taut.policy.layers import RANGE_MARK
from taut.range import kernel
from taut.workspace.disk import closing_fd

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
_IN_WRITABLE = tuple(f"{folder}/" for folder in _WRITABLE)
_SURROUNDINGS = os.CLONE_NEWNS | os.CLONE_NEWNET | os.CLONE_NEWIPC | os.CLONE_NEWUTS
_STANDING_ETC = {
    "passwd": f"{USER}:x:{UID}:{UID}::{HOME}:/bin/sh\nnobody:x:{_NOBODY}:{_NOBODY}::/:/bin/sh\n",
    "group": f"{USER}:x:{UID}:\nnogroup:x:{_NOBODY}:\n",
    "resolv.conf": "nameserver 127.0.0.1\n",
    "nsswitch.conf": "hosts: files dns\n",
}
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
    # What was made read-only in one user namespace cannot be made writable in the next.
    kernel.new_user_namespace(UID, UID)
    _limit(resource.RLIMIT_DATA, MAX_MEMORY)
    _limit(resource.RLIMIT_CORE, 0)
    os.unshare(_SURROUNDINGS | os.CLONE_NEWPID)
    if child := os.fork():
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) & 0xFF)
    kernel.die_with_parent(signal.SIGKILL)
    kernel.mount_new("proc", "/proc")
    kernel.mount_new("tmpfs", "/run")
    for name, text in _STANDING_ETC.items():
        _replace_in_etc(name, text)
    mounts.detach("/run")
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


def fork_into(first_process: int | None = None) -> int:
    """Like `os.fork`, but the child is among that range's processes, or the first of a new one."""
    with closing_fd(os.pidfd_open(os.getpid())) as own:
        if first_process:
            os.setns(first_process, os.CLONE_NEWPID)
        else:
            os.unshare(os.CLONE_NEWPID)
        child = -1
        try:
            return (child := os.fork())
        finally:
            if child:
                os.setns(own, os.CLONE_NEWPID)


def found_range(visible: list[str], hosts: list[str]) -> int:
    """The life of a range's first process, which no other in it can signal or read.

    Its standard input is a socket. It hands itself over there, and ends the range when that closes.
    """
    # The first process of a namespace gets only the signals that it handles.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    lifeline = socket.socket(fileno=0)
    try:
        furnish(visible, hosts)
        # The range's programs run in this one, which has no power over the walls.
        kernel.new_user_namespace(UID, UID)
    except OSError as error:
        lifeline.sendall(str(error).encode())
        return 1
    socket.send_fds(lifeline, [b"+"], [os.pidfd_open(1)])
    lifeline.recv(1)
    return 0


def furnish(visible: list[str], hosts: Iterable[str]) -> None:
    """Give this process an empty home, private folders and a network of loopback only."""
    os.unshare(_SURROUNDINGS)
    covered = _hold(p for p in visible if p.startswith(_IN_WRITABLE))
    kernel.mount_new("proc", "/proc")
    kernel.mount_new("devpts", "/dev/pts", "ptmxmode=666")
    for folder, mode in _WRITABLE.items():
        kernel.mount_new("tmpfs", folder, f"mode={mode},size=512m")
    for path, source in covered.items():
        kernel.bind(source, path)
        os.close(source)
    _replace_in_etc("hosts", f"127.0.0.1 localhost\n127.0.0.2 {' '.join(hosts)}\n")
    for name in _STANDING_ETC:
        if _real_path_in_etc(name).startswith("/run/"):
            _replace_in_etc(name, _STANDING_ETC[name])
    os.mknod(RANGE_MARK, 0o644)
    socket.sethostname("range")
    kernel.raise_loopback()


@cache
def _real_path_in_etc(name: str) -> str:
    return os.path.realpath(f"/etc/{name}")


def _replace_in_etc(name: str, text: str) -> None:
    """Some machines have no such file, and on some it is a link into /run."""
    target = _real_path_in_etc(name)
    copy = target if target.startswith("/run/") else f"/run/etc/{name}"
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    with open(copy, "wb", buffering=0) as source:
        source.write(text.encode())
        if copy != target and os.path.exists(target):
            kernel.bind(source.fileno(), target)
            kernel.make_read_only(target)


def join(first_process: int) -> None:
    """Move a child of `fork_into` wholly into its range."""
    os.setns(first_process, _SURROUNDINGS | os.CLONE_NEWUSER)


def give_up_powers() -> None:
    kernel.keep_capabilities()
    _limit(resource.RLIMIT_NPROC, MAX_PROCESSES)


def keep_only_power_over_ranges() -> None:
    """Enough to make a range, to visit one and to listen there. File modes bind as for its user."""
    kernel.keep_capabilities(
        (
            kernel.CAP_SYS_ADMIN,
            kernel.CAP_SYS_CHROOT,
            kernel.CAP_NET_ADMIN,
            kernel.CAP_NET_BIND_SERVICE,
        )
    )


@contextmanager
def visiting(first_process: int) -> Iterator[None]:
    """See a range's files and network for a while."""
    os.setns(first_process, _SURROUNDINGS)
    try:
        yield
    finally:
        with closing_fd(os.pidfd_open(1)) as sealed:
            os.setns(sealed, _SURROUNDINGS)


def _limit(limit: int, value: int) -> None:
    # The machine's own limit may be lower already.
    with suppress(ValueError):
        resource.setrlimit(limit, (value, value))
