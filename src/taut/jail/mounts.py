"""Linux's mount calls that work on descriptors, which Python lacks. Each raises OSError."""

import ctypes
import os
import struct

libc = ctypes.CDLL(None, use_errno=True)

READ_ONLY, NO_DEVICES, ID_MAPPED = 1, 4, 0x100000

# The same numbers on every architecture, since Linux 5.12.
_OPEN_TREE, _MOVE_MOUNT, _FSOPEN, _FSCONFIG, _FSMOUNT, _MOUNT_SETATTR = 428, 429, 430, 431, 432, 442
_CLONE, _CREATE, _EMPTY_PATH, _RECURSIVE, _BOTH_BY_DESCRIPTOR = 1, 6, 0x1000, 0x8000, 0x44
_REC_PRIVATE = 0x44000
_DETACH, _NO_FOLLOW = 2, 0x100


def checked(result: int, what: str) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")
    return result


def _call(what: str, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in arguments)
    return checked(libc.syscall(*words), what)


def new_tmpfs() -> int:
    filesystem = _call("fsopen", _FSOPEN, b"tmpfs", 0)
    try:
        _call("fsconfig", _FSCONFIG, filesystem, _CREATE, None, None, 0)
        return _call("fsmount", _FSMOUNT, filesystem, 0, 0)
    finally:
        os.close(filesystem)


def clone(path: str, folder: int = -1, *, follow: bool = True) -> int:
    """A copy of the mounts at and under a path, attached nowhere."""
    flags = _CLONE | _RECURSIVE | os.O_CLOEXEC | (0 if follow else _NO_FOLLOW)
    return _call(f"cloning {path}", _OPEN_TREE, folder, os.fsencode(path), flags)


def restrict(mount: int, attributes: int, *, recursive: bool = True, users: int = 0) -> None:
    """`users` is the user namespace for `ID_MAPPED`."""
    request = struct.pack("4Q", attributes, 0, 0, users)
    flags = _EMPTY_PATH | _RECURSIVE * recursive
    _call("mount_setattr", _MOUNT_SETATTR, mount, b"", flags, request, len(request))


def attach(mount: int, target: int) -> None:
    _call("move_mount", _MOVE_MOUNT, mount, b"", target, b"", _BOTH_BY_DESCRIPTOR)


def detach(path: str) -> None:
    checked(libc.umount2(os.fsencode(path), _DETACH), f"detaching {path}")


def keep_private() -> None:
    """No mount made from here on shows in the namespace that this one was copied from."""
    checked(libc.mount(None, b"/", None, _REC_PRIVATE, None), "making mounts private")
