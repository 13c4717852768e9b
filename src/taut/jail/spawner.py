"""PID 1 of the jail: starts commands, and opens files and sockets in the jail's view.

It runs as a script under `python -IS`, and imports C modules directly because its start-up is
most of the jail's. A request is its marshalled arguments, or a zero byte and a memory file that
holds them, and carries a socket for the replies. A reply is one signed 32-bit number, negative for
an errno, and may carry a descriptor. Commands share this process's user, so the host trusts none
of its replies.
"""

import _ctypes
import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import resource
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PR_SET_DUMPABLE, _PR_CAPBSET_DROP = 4, 24
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE = 442, -100, 0x8000
_LIBC = _ctypes.dlopen("")


def libc(name: str, *arguments: int | bytes) -> int:
    result: int = _ctypes.call_function(_ctypes.dlsym(_LIBC, name), arguments)
    return result


def must(name: str, *arguments: int | bytes) -> None:
    if libc(name, *arguments) != 0:
        raise SystemExit(f"spawner: {name}{arguments[:3]} failed")


def write_setting(path: str, value: int) -> None:
    descriptor = posix.open(path, posix.O_WRONLY)
    posix.write(descriptor, b"%d" % value)
    posix.close(descriptor)


def give_up_root(max_processes: int, kept: int, devices: list[bytes]) -> None:
    """Root needs no capability to change what it owns, and RLIMIT_NPROC does not bind it."""
    release = posix.uname().release.replace("-", ".").split(".")
    # Before Linux 6.14, pid_max is the whole machine's. The first 300 numbers are never reused.
    if (int(release[0]), int(release[1])) >= (6, 14):
        libc("umount2", b"/proc/sys", 2)
        try:  # noqa: SIM105
            write_setting("/proc/sys/kernel/pid_max", max_processes + 301)
        except OSError:
            pass  # The host's watchdog still counts processes.
    read_only = (1).to_bytes(8, sys.byteorder) + bytes(24)
    nodes = [b"/dev/" + name for name in (b"null", b"zero", b"full", b"random", b"urandom", b"tty")]
    for path in (b"/proc", *nodes, *devices):
        must("syscall", _MOUNT_SETATTR, _AT_FDCWD, path, _AT_RECURSIVE, read_only, 32)
    capability = 0
    while kept >> capability & 1 or libc("prctl", _PR_CAPBSET_DROP, capability, 0, 0, 0) == 0:
        capability += 1
    effective_and_permitted = kept.to_bytes(4, sys.byteorder) * 2 + bytes(16)
    must("capset", (0x20080522).to_bytes(4, sys.byteorder) + bytes(4), effective_and_permitted)


def reply(channel: _socket.socket, number: int, descriptor: int | None = None) -> None:
    rights = [] if descriptor is None else [descriptor.to_bytes(4, sys.byteorder)]
    try:  # noqa: SIM105
        channel.sendmsg(
            [number.to_bytes(4, sys.byteorder, signed=True)],
            [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, right) for right in rights],
        )
    except OSError:
        pass  # The host stopped listening.


def spawn(streams: list[int], argv: list[str], cwd: str, env: dict[str, str], tty: str) -> int:
    actions: list[Any] = [(posix.POSIX_SPAWN_DUP2, fd, slot) for slot, fd in enumerate(streams)]
    if tty:
        # A session leader that opens a terminal makes it its own.
        actions += [(posix.POSIX_SPAWN_OPEN, 3, tty, posix.O_RDWR, 0), (posix.POSIX_SPAWN_CLOSE, 3)]
    posix.chdir(cwd)
    posix.putenv("PATH", env.get("PATH", "/usr/bin:/bin"))
    resets = (_signal.SIGPIPE, _signal.SIGXFSZ)
    return posix.posix_spawnp(
        argv[0], argv, env, file_actions=actions, setsid=True, setsigdef=resets
    )


def make_socket(family: int, address: str | tuple[str, int] | None) -> int:
    made = _socket.socket(family)
    if address is not None:
        made.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        made.bind(address)
        made.listen(1024)
    return made.detach()


class Spawner:
    def __init__(self, control: _socket.socket) -> None:
        self.control = control
        # A command's channel stays open after it ends, so that the host can still signal its group.
        self.channels: dict[int, tuple[_socket.socket, int]] = {}
        self.running: dict[int, _socket.socket] = {}
        self.events = select.poll()

    def serve(self) -> None:
        woken, wake = posix.pipe2(posix.O_NONBLOCK | posix.O_CLOEXEC)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        # With no handler, PID 1 takes no signal from its own namespace.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        self.events.register(woken, select.POLLIN)
        self.events.register(self.control.fileno(), select.POLLIN)
        reply(self.control, 0)
        while True:
            for descriptor, _ in self.events.poll():
                if descriptor == woken:
                    posix.read(woken, 65536)
                    self.reap()
                elif descriptor == self.control.fileno():
                    self.take_request()
                else:
                    self.pass_signal(descriptor)

    def take_request(self) -> None:
        message, rights, _, _ = self.control.recvmsg(1 << 14, 256, _socket.MSG_CMSG_CLOEXEC)
        if not message:
            posix._exit(0)
        answers, *streams = memoryview(rights[0][2]).cast("i")
        channel = _socket.socket(fileno=answers)
        if message == b"\0":
            spilled = streams.pop()
            message = posix.pread(spilled, posix.fstat(spilled).st_size, 0)
            posix.close(spilled)
        action, *arguments = marshal.loads(message)
        opened = None
        try:
            if action == "spawn":
                pid = spawn(streams, *arguments)
                self.running[pid] = channel
                self.channels[answers] = (channel, pid)
                self.events.register(answers, select.POLLIN)
            elif action == "open":
                opened = posix.open(*arguments)
            elif action == "socket":
                opened = make_socket(*arguments)
            else:
                posix.mkdir(*arguments)
            reply(channel, 0, opened)
        except (OSError, ValueError) as error:
            reply(channel, -(getattr(error, "errno", None) or 22))
        for descriptor in (*streams, *([] if opened is None else [opened])):
            posix.close(descriptor)

    def reap(self) -> None:
        ended = []
        try:
            while (child := posix.waitpid(-1, posix.WNOHANG))[0]:
                ended.append(child)
        except ChildProcessError:
            pass
        for pid, status in ended:
            if pid in self.running:
                reply(self.running.pop(pid), status)

    def pass_signal(self, descriptor: int) -> None:
        channel, pid = self.channels[descriptor]
        try:
            number = channel.recv(1)
            if number:
                posix.killpg(pid, number[0])
                return
        except (ProcessLookupError, PermissionError):
            return
        except OSError:
            pass
        self.events.unregister(descriptor)
        del self.channels[descriptor]


def main() -> None:
    control, gate, max_processes, kept = map(int, sys.argv[1:5])
    posix.closerange(gate, gate + 1)
    posix.set_inheritable(control, False)
    # When the machine runs out of memory, the kernel picks the jail first.
    write_setting("/proc/self/oom_score_adj", 1000)
    if posix.geteuid() == 0:
        give_up_root(max_processes, kept, [path.encode() for path in sys.argv[5:]])
    ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    allowed = max_processes + 2 if ceiling < 0 else min(max_processes + 2, ceiling)
    resource.setrlimit(resource.RLIMIT_NPROC, (allowed, allowed))
    # A core dump is handed to a program outside the jail.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    must("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)
    Spawner(_socket.socket(fileno=control)).serve()


if __name__ == "__main__":
    main()
