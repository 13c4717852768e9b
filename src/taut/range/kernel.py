"""The system calls that the range needs and Python lacks."""

import ctypes
import fcntl
import os
import socket
import struct
from collections.abc import Sequence
from pathlib import Path

from taut.jail import mounts
from taut.jail.mounts import checked, libc
from taut.workspace.disk import closing_fd

CAP_NET_BIND_SERVICE, CAP_NET_ADMIN, CAP_SYS_CHROOT, CAP_SYS_ADMIN = 10, 12, 18, 21

_MS_NOSUID, _MS_NODEV, _MS_NOEXEC = 2, 4, 8
_MS_BIND, _MS_REC = 1 << 12, 1 << 14
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 1, 4, 38
_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE = 47, 2
_CAPABILITY_VERSION_3 = 0x20080522
_SIOCSIFFLAGS, _IFF_UP_AND_RUNNING = 0x8914, 0x41


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    names = (os.fsencode(source), os.fsencode(target), kind.encode())
    checked(libc.mount(*names, ctypes.c_ulong(flags), options.encode()), f"mount {target}")


def mount_new(kind: str, target: str, options: str = "") -> None:
    flags = {"devpts": _MS_NOEXEC, "proc": _MS_NODEV | _MS_NOEXEC}.get(kind, _MS_NODEV)
    _mount(kind, target, kind, _MS_NOSUID | flags, options)


def bind(source: int, target: str) -> None:
    """Show the open path `source` at `target`, which is made if it is missing."""
    link = f"/proc/self/fd/{source}"
    if not os.path.exists(target):
        folder = os.path.isdir(link)
        os.makedirs(target if folder else os.path.dirname(target), exist_ok=True)
        if not folder:
            Path(target).touch()
    _mount(link, target, "", _MS_BIND | _MS_REC)


def make_read_only(target: str, *, recursive: bool = True) -> None:
    with closing_fd(os.open(target, os.O_PATH)) as mount:
        mounts.restrict(mount, mounts.READ_ONLY, recursive=recursive)


def switch_root(root: str) -> None:
    """Make `root` the root, and let go of the old one."""
    os.chdir(root)
    checked(libc.pivot_root(b".", b"."), "pivot_root")
    mounts.detach(".")
    os.chdir("/")


def new_user_namespace(uid: int, gid: int) -> None:
    """Become `uid` in a new user namespace, which maps nobody else."""
    outer_uid, outer_gid = os.geteuid(), os.getegid()
    os.unshare(os.CLONE_NEWUSER)
    maps = {"uid_map": f"{uid} {outer_uid} 1", "gid_map": f"{gid} {outer_gid} 1"}
    for name, text in {"setgroups": "deny", **maps}.items():
        with open(f"/proc/self/{name}", "wb", buffering=0) as setting:
            setting.write(text.encode())


def new_user_namespace_as_root() -> None:
    """Stay root, in a new user namespace that maps every user to itself.

    Root in a container may mount only in such a namespace, and only a process that stayed outside
    can map more than one user.
    """
    waiting, entered = os.pipe()
    if not (helper := os.fork()):
        try:
            os.close(entered)
            os.read(waiting, 1)
            for name in ("uid_map", "gid_map"):
                own = map(str.split, Path("/proc/self", name).read_text().splitlines())
                mapping = "".join(f"{first} {first} {count}\n" for first, _, count in own)
                Path(f"/proc/{os.getppid()}/{name}").write_text(mapping)
        finally:
            # If that failed, nobody is mapped, and the caller's next step fails too.
            os._exit(0)
    try:
        os.unshare(os.CLONE_NEWUSER)
    finally:
        os.close(entered)
        os.close(waiting)
        os.waitpid(helper, 0)


def raise_loopback() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", _IFF_UP_AND_RUNNING))


def _prctl(option: int, value: int, detail: int = 0) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (value, detail, 0, 0))), "prctl")


def set_dumpable(dumpable: bool) -> None:
    """Other processes cannot trace one that is not dumpable, or read its memory or its files."""
    _prctl(_PR_SET_DUMPABLE, dumpable)


def die_with_parent(signal: int) -> None:
    _prctl(_PR_SET_PDEATHSIG, signal)


def keep_capabilities(kept: Sequence[int] = ()) -> None:
    """Drop all others for good. The kept ones also outlast an exec."""
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
    mask = sum(1 << capability for capability in kept)
    checked(libc.capset(header, struct.pack("3I12x", mask, mask, mask)), "capset")
    for capability in kept:
        _prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, capability)
