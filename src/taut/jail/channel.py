"""The host's side of the spawner's protocol. Every reply is checked, because a jail wrote it."""

import marshal
import os
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from taut.errors import TautError

_REPLY_SECONDS = 60
# A longer request goes in a memory file. The spawner reads this many bytes.
_LONGEST_MESSAGE = 1 << 14
_MAX_ERRNO, _MAX_STATUS = 4095, 0xFFFF


class JailLost(TautError):
    """The jail died or stopped answering."""


def memory_file(data: bytes) -> int:
    descriptor = os.memfd_create("taut")
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
        file.seek(0)
    return descriptor


def send_request(
    control: socket.socket, request: tuple[object, ...], streams: Sequence[int] = ()
) -> socket.socket:
    """Returns the socket on which the replies come."""
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    message = marshal.dumps(request)  # type: ignore[arg-type]
    spilled = [memory_file(message)] if len(message) > _LONGEST_MESSAGE else []
    # On failure `theirs` closes unsent, and reading the reply reports the loss.
    with theirs, suppress(OSError):
        rights = [theirs.fileno(), *streams, *spilled]
        socket.send_fds(control, [b"\0" if spilled else message], rights)
    for descriptor in spilled:
        os.close(descriptor)
    ours.settimeout(_REPLY_SECONDS)
    return ours


def read_reply(channel: socket.socket, *, with_descriptor: bool = False) -> int | None:
    """The descriptor if one is due, else the number. None if the reply is missing or malformed."""
    try:
        message, rights, _, _ = channel.recvmsg(8, socket.CMSG_LEN(4), socket.MSG_CMSG_CLOEXEC)
    except OSError:
        return None
    descriptors = [fd for _, _, data in rights for fd in memoryview(data).cast("i")]
    number = int.from_bytes(message, sys.byteorder, signed=True)
    if len(message) == 4 and with_descriptor and number == 0 and len(descriptors) == 1:
        return descriptors[0]
    for descriptor in descriptors:
        os.close(descriptor)
    if len(message) != 4 or not -_MAX_ERRNO <= number <= _MAX_STATUS:
        return None
    if number < 0:
        raise OSError(-number, os.strerror(-number))
    return None if with_descriptor else number


class Process:
    """A command in the jail. Its `fileno` turns readable when it ends."""

    def __init__(self, channel: socket.socket, lost: Callable[[], JailLost]) -> None:
        channel.settimeout(None)
        self._channel = channel
        self._lost = lost
        self.returncode: int | None = None

    def fileno(self) -> int:
        return self._channel.fileno()

    def wait(self) -> int:
        """The exit code, or minus the signal that killed it."""
        if self.returncode is None:
            status = read_reply(self._channel)
            if status is None:
                raise self._lost()
            self.returncode = -(status & 0x7F) or status >> 8
        return self.returncode

    def kill(self, number: int = signal.SIGKILL) -> None:
        """Signal the command's whole process group."""
        with suppress(OSError):
            self._channel.send(bytes([number]))

    def close(self) -> None:
        self._channel.close()

    def __del__(self) -> None:
        self.close()
