"""One long-lived bubblewrap jail. Once it has died, a `Jail` refuses everything."""

import io
import json
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from time import monotonic
from typing import Self

from taut.errors import TautError
from taut.jail.arguments import isolation_arguments, mount_arguments
from taut.jail.caps import exceeded_cap
from taut.jail.channel import JailLost, Process, memory_file, read_reply, send_request
from taut.jail.owners import OWNER_CAPABILITIES, map_everyone, writes_for_others
from taut.jail.requirements import bubblewrap, start_failure
from taut.jail.seccomp import seccomp_filter
from taut.jail.sockets import HostSockets
from taut.jail.unown import unown_system_folders
from taut.jail.view import Mount, View
from taut.paths import AnyPath
from taut.policy.schema import Policy

PYTHON = os.path.realpath(sys.executable)
_HERE = os.path.dirname(__file__)
_SPAWNER = "/run/taut/spawner"
_WATCH_SECONDS = 0.1
_START_SECONDS = 60


class Jail:
    def __init__(self, view: View, policy: Policy = Policy()) -> None:  # noqa: B008
        self.view = view
        self.policy = policy
        self.pid = 0
        self._bubblewrap: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._pidfd = -1
        self._null = io.IOBase()
        self._cause = "it was killed"
        self._host_sockets = HostSockets(view)
        self._for_others = writes_for_others(view)
        self._lock = threading.RLock()
        self._active = threading.Event()
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self, launched: Callable[[], None] = lambda: None) -> None:
        """`launched` is called once all that is left is to wait for bubblewrap."""
        program = bubblewrap()
        for path in self._host_sockets.newly_visible():
            self.view.hide(path)
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(_START_SECONDS)
        (report, report_end), (gate_end, gate) = os.pipe(), os.pipe()
        complaints, passed = memory_file(b""), [theirs.detach(), report_end, gate_end]
        with ExitStack() as opened:
            for descriptor in (report, gate, complaints):
                opened.callback(os.close, descriptor)
            try:
                self._launch(program, passed, complaints, opened.enter_context(_doomed_group()))
            finally:
                for descriptor in passed:
                    os.close(descriptor)
            self.pid = _reported_pid(report)
            if self.pid and self._for_others:
                map_everyone(self.pid)
                os.write(gate, b".")
            launched()
            if read_reply(self._control) is None:
                self.stop()
                raise start_failure(os.fsdecode(os.pread(complaints, 4096, 0)).strip())
        self._pidfd = os.pidfd_open(self.pid)
        # The jail's own: a descriptor from the host's mount would let root change the node.
        self._null = io.FileIO(self.open("/dev/null", os.O_RDWR), "r+")

    def _command(self, passed: list[int]) -> list[str]:
        """`passed` starts with the control socket, and bubblewrap's pipes to report and wait."""

        def as_fd(data: bytes) -> int:
            passed.append(memory_file(data))
            return passed[-1]

        self.view.put(_SPAWNER, _spawner_bytecode())
        self.view.mounts["/run/taut"] = Mount("empty")
        self.view.put("/run/taut/stage/.keep", b"")
        self.view.freeze_parents()
        arguments = isolation_arguments(self.view)
        arguments += mount_arguments(self.view, self.policy.memory_cap_mb << 20, as_fd)
        arguments += ["--seccomp", str(as_fd(seccomp_filter())), "--info-fd", str(passed[1])]
        if "LD_LIBRARY_PATH" in self.view.env:
            arguments += ["--setenv", "LD_LIBRARY_PATH", self.view.env["LD_LIBRARY_PATH"]]
        kept = OWNER_CAPABILITIES if self._for_others else {}
        if kept:
            arguments += ["--userns-block-fd", str(passed[2])]
            arguments += [word for name in kept for word in ("--cap-add", name)]
        devices = [path for path, mount in self.view.mounts.items() if mount.kind == "device"]
        # In a file, the list can be of any length.
        listed = as_fd(b"".join(os.fsencode(argument) + b"\0" for argument in arguments))
        numbers = (*passed[0:3:2], self.policy.max_processes, sum(1 << n for n in kept.values()))
        return ["--args", str(listed), PYTHON, "-ISB", _SPAWNER, *map(str, numbers), *devices]

    def _launch(self, program: str, passed: list[int], complaints: int, group: int) -> None:
        launched = threading.Event()

        # bubblewrap dies with the thread that started it, so the watchdog's thread does.
        def launch_and_watch() -> None:
            try:
                unown_system_folders(self.view)
                self._bubblewrap = subprocess.Popen(
                    [program, *self._command(passed)],
                    env={},
                    pass_fds=passed,
                    stdin=subprocess.DEVNULL,
                    stdout=complaints,
                    stderr=complaints,
                    process_group=group,
                )
            except Exception as error:
                os.write(complaints, os.fsencode(str(error)))
                return
            finally:
                launched.set()
            self._watch()

        threading.Thread(target=launch_and_watch, name="taut-jail", daemon=True).start()
        launched.wait()

    def _watch(self) -> None:
        while self._active.wait() and not self._stopped.wait(_WATCH_SECONDS):
            self._active.clear()
            if not self.busy():
                continue
            self._active.set()
            try:
                self._cover_host_sockets()
                cause = exceeded_cap(self.pid, self.view, self.policy)
            except (OSError, TautError) as error:
                cause = f"it could not be watched ({error})" if self.alive else self._cause
            if cause is not None:
                self._cause = cause
                self.stop()

    def stop(self) -> None:
        """Returns once every process in the jail is dead."""
        with self._lock:
            if self._stopped.is_set():
                return
            if self._pidfd >= 0:
                with suppress(ProcessLookupError):
                    signal.pidfd_send_signal(self._pidfd, signal.SIGKILL)
                # PID 1 ends only after all the others have.
                _readable([self._pidfd], None)
                os.close(self._pidfd)
                self._pidfd = -1
                self._null.close()
            if self._bubblewrap is not None:
                self._bubblewrap.kill()
                self._bubblewrap.wait()
            if self._control is not None:
                self._control.close()
            self._stopped.set()
            self._active.set()

    @property
    def alive(self) -> bool:
        return self._pidfd >= 0 and not _readable([self._pidfd], 0)

    def busy(self) -> bool:
        """Whether anything but the spawner is alive. Orphans pass to PID 1, so none can hide."""
        try:
            with open(f"/proc/{self.pid}/task/{self.pid}/children", "rb", buffering=0) as children:
                return bool(children.read(1)) and self.alive
        except OSError:
            return self.alive

    def lost(self) -> JailLost:
        self.stop()
        return JailLost(
            f"The jail stopped: {self._cause}. Its processes and /tmp are gone;"
            " the next call gets a fresh jail."
        )

    def spawn(
        self,
        argv: Sequence[AnyPath],
        *,
        cwd: AnyPath = "/",
        stdin: int | None = None,
        stdout: int | None = None,
        stderr: int | None = None,
        env: Mapping[str, str] | None = None,
        terminal: str = "",
    ) -> Process:
        """`env` adds to the view's. A missing stream is /dev/null."""
        self._cover_host_sockets()
        if not self.alive:
            raise self.lost()
        environment = {**self.view.env, "PWD": str(cwd), **(env or {})}
        request = ("spawn", [str(word) for word in argv], str(cwd), environment, terminal)
        streams = [self._null.fileno() if fd is None else fd for fd in (stdin, stdout, stderr)]
        channel = self._send(request, streams)
        try:
            self._answer(channel, str(argv[0]))
        except BaseException:
            channel.close()
            raise
        self._active.set()
        return Process(channel, self.lost)

    def run(
        self,
        argv: Sequence[AnyPath],
        *,
        cwd: AnyPath = "/",
        input: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """Run one of taut's own commands to its end."""
        with ExitStack() as opened:
            source = opened.enter_context(open(memory_file(input), "rb")).fileno()
            (out, out_end), (err, err_end) = os.pipe(), os.pipe()
            opened.callback(os.close, out)
            opened.callback(os.close, err)
            try:
                process = self.spawn(
                    argv, cwd=cwd, stdin=source, stdout=out_end, stderr=err_end, env=env
                )
            finally:
                os.close(out_end)
                os.close(err_end)
            opened.callback(process.close)
            deadline = None if timeout is None else monotonic() + timeout
            output = {out: bytearray(), err: bytearray()}
            waiting = [out, err, process.fileno()]
            while waiting:
                left = None if deadline is None else deadline - monotonic()
                if left is not None and left <= 0:
                    process.kill()
                    raise subprocess.TimeoutExpired(list(argv), timeout or 0)
                for ready in _readable(waiting, left):
                    if ready in output and (chunk := os.read(ready, 1 << 16)):
                        output[ready] += chunk
                    else:
                        waiting.remove(ready)
            code = process.wait()
        return subprocess.CompletedProcess(argv, code, bytes(output[out]), bytes(output[err]))

    def open(self, path: AnyPath, flags: int = os.O_RDONLY, mode: int = 0o666) -> int:
        """Open a path as a command would. Non-blocking, so that a FIFO cannot stall the jail."""
        request = ("open", str(path), flags | os.O_NONBLOCK | os.O_NOCTTY, mode)
        with self._send(request) as channel:
            return self._answer(channel, str(path), with_descriptor=True)

    def make_folders(self, path: AnyPath) -> None:
        """Like `mkdir -p`."""
        try:
            with self._send(("mkdir", str(path))) as channel:
                self._answer(channel, str(path))
        except FileNotFoundError:
            self.make_folders(os.path.dirname(path))
            with self._send(("mkdir", str(path))) as channel, suppress(FileExistsError):
                self._answer(channel, str(path))
        except FileExistsError:
            pass

    def listen(self, address: int | AnyPath) -> socket.socket:
        """A socket that listens on the jail's loopback, or at a path there."""
        if isinstance(address, int):
            return self._socket(socket.AF_INET, ("127.0.0.1", address))
        self.make_folders(os.path.dirname(address))
        return self._socket(socket.AF_UNIX, str(address))

    def connect(self, port: int) -> socket.socket:
        """Connect to the jail's `localhost`, which a server may have bound in either family."""
        try:
            return self._dial(socket.AF_INET, "127.0.0.1", port)
        except ConnectionRefusedError:
            return self._dial(socket.AF_INET6, "::1", port)

    def _dial(self, family: int, host: str, port: int) -> socket.socket:
        made = self._socket(family, None)
        try:
            made.connect((host, port))
        except OSError:
            made.close()
            raise
        return made

    def _socket(self, family: int, address: str | tuple[str, int] | None) -> socket.socket:
        with self._send(("socket", int(family), address)) as channel:
            return socket.socket(fileno=self._answer(channel, str(address), with_descriptor=True))

    def cover(self, path: AnyPath, data: bytes | None, writable: bool = False) -> None:
        """Mount content, or with None an unusable node, over a file, if it exists."""
        self._mount(path, "blank" if data is None else "write" if writable else "read", data or b"")

    def cover_with_link(self, path: AnyPath, target: str) -> None:
        self._mount(path, "link", os.fsencode(target))

    def _mount(self, path: AnyPath, kind: str, data: bytes) -> None:
        script = [PYTHON, "-ISB", os.path.join(_HERE, "cover.py"), str(self.pid), str(path), kind]
        with self._lock:
            if not self.alive:
                raise self.lost()
            done = subprocess.run(script, input=data, capture_output=True)
            if done.returncode != 0:
                self._cause = f"{path} could not be hidden in it ({os.fsdecode(done.stderr)})"
                raise self.lost()

    def _cover_host_sockets(self) -> None:
        with self._lock:
            for path in self._host_sockets.newly_visible():
                self.cover(path, None)

    def _send(self, request: tuple[object, ...], streams: Sequence[int] = ()) -> socket.socket:
        if self._control is None:
            raise JailLost("The jail has not started.")
        return send_request(self._control, request, streams)

    def _answer(self, channel: socket.socket, name: str, *, with_descriptor: bool = False) -> int:
        try:
            answer = read_reply(channel, with_descriptor=with_descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, name) from None
        if answer is None:
            raise self.lost()
        return answer


@contextmanager
def _doomed_group() -> Iterator[int]:
    """A process group that is killed if taut dies inside the block.

    Until bubblewrap has set its child going, that child would outlive both, and wait for ever.
    """
    command, quiet = ["/bin/sh", "-c", "read -r _ || kill -9 0"], subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={}, process_group=0
    ) as witness:
        try:
            yield witness.pid
        finally:
            witness.kill()


def _spawner_bytecode() -> bytes:
    """As a .pyc file, which spares each jail the compiling."""
    code = SourceFileLoader("spawner", os.path.join(_HERE, "spawner.py")).get_code("spawner")
    return MAGIC_NUMBER + bytes(12) + marshal.dumps(code)


def _reported_pid(report: int) -> int:
    """0 if bubblewrap ended before it made the jail."""
    text = b""
    while b"}" not in text:
        if not (chunk := os.read(report, 4096)):
            return 0
        text += chunk
    return int(json.loads(text)["child-pid"])


def _readable(descriptors: Sequence[int], seconds: float | None) -> list[int]:
    events = select.poll()
    for descriptor in descriptors:
        events.register(descriptor, select.POLLIN)
    return [ready for ready, _ in events.poll(None if seconds is None else seconds * 1000)]
