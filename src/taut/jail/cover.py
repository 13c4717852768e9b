"""Mounts over a file in a live jail. Runs as a script: only a single thread may join a namespace.

Arguments: the jail's PID 1, the path, and `blank`; or `read` or `write` with the content on
standard input; or `link` with its target there.
"""

import errno
import fcntl
import os
import sys

# It runs under `python -IS`, which leaves taut off the path.
sys.path.append(os.path.join(os.path.dirname(__file__), "../.."))

from taut.jail import mounts

_NS_GET_USERNS = 0xB701
# A read-only folder, covered for an instant.
_STAGE = "/run/taut/stage"


def _open_without_links(path: str) -> int:
    descriptor = os.open("/", os.O_PATH)
    *folders, name = path.strip("/").split("/")
    for folder in folders:
        descriptor = os.open(folder, os.O_PATH | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=descriptor)
    return os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=descriptor)


def _new_mount(kind: str, data: bytes) -> int:
    if kind == "blank":
        return mounts.clone("/dev/null")
    stage = mounts.new_tmpfs()
    if kind == "link":
        os.symlink(data, "file", dir_fd=stage)
    else:
        with open(os.open("file", os.O_WRONLY | os.O_CREAT, 0o600, dir_fd=stage), "wb") as file:
            file.write(data)
    # Only an attached mount can be cloned.
    mounts.attach(stage, os.open(_STAGE, os.O_PATH))
    mount = mounts.clone("file", stage, follow=False)
    mounts.detach(_STAGE)
    return mount


def main() -> None:
    pid, path, kind = sys.argv[1:]
    data = sys.stdin.buffer.read()
    namespace = os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY)
    os.setns(fcntl.ioctl(namespace, _NS_GET_USERNS), os.CLONE_NEWUSER)
    # From here on, an import would come from the jail's files.
    os.setns(namespace, os.CLONE_NEWNS)
    try:
        target = _open_without_links(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            return
        raise
    mount = _new_mount(kind, data)
    mounts.restrict(mount, mounts.NO_DEVICES | mounts.READ_ONLY * (kind != "write"))
    mounts.attach(mount, target)


if __name__ == "__main__":
    try:
        main()
    except OSError as failure:
        os.write(2, str(failure).encode())
        os._exit(1)
