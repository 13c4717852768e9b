"""A warm process that starts programs in ranges, and reports how each one ends.

Only the fork reads what it is to run, so nothing of one case is in the memory of the next.
"""

import gc
import os
import pickle
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

from taut.errors import TautError
from taut.range import walls

# A command line, or a function to run in the fork, which spares it Python's start and its imports.
type Program = Sequence[str] | Callable[[], int]
type _Order = tuple[Program, str, Mapping[str, str]]

_UNFIT = "!"
KILLED = "The range was killed. Go on with `taut score --resume`."


class NoRange(Exception):
    """No case can run, so the scoring ends. It is not the error of one case."""


class Forker:
    """The asking end. Many processes may share one."""

    def __init__(self, requests: socket.socket) -> None:
        self._requests = requests

    def start(
        self,
        program: Program,
        cwd: str,
        env: Mapping[str, str],
        streams: Sequence[int],
        inside: int | None,
    ) -> socket.socket:
        """Start it in the range of the process `inside`, or else as the first of a new one.

        Returns the socket for `exit_status`.
        """
        report, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, open(os.memfd_create("program"), "w+b") as order:
            pickle.dump((program, cwd, env), order)
            order.seek(0)
            fds = [theirs.fileno(), order.fileno(), *streams, *([inside] if inside else [])]
            try:
                socket.send_fds(self._requests, [b"+"], fds)
            except ConnectionError:
                raise NoRange(KILLED) from None
        return report


def exit_status(report: socket.socket) -> int:
    word = report.recv(1 << 16).decode(errors="replace")
    if not word or word.startswith(_UNFIT):
        raise NoRange(word[1:] or KILLED)
    try:
        return int(word)
    except ValueError:
        raise TautError(f"A step could not start: {word}") from None


def serve(requests_fd: int, prepare: Callable[[], None] = lambda: None) -> NoReturn:
    """If `prepare` fails, that is the answer to every request."""
    requests = socket.socket(fileno=requests_fd)
    try:
        prepare()
    except TautError as error:
        _refuse_all(requests, str(error))
    except Exception:
        _refuse_all(requests, f"The range did not start: {traceback.format_exc()[-1500:]}")
    # Unless they are frozen, the collector in each fork touches, and so copies, every object.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    events = select.poll()
    events.register(requests, select.POLLIN)
    running: dict[int, tuple[int, int]] = {}
    while True:
        for ready, _ in events.poll():
            if ready in running:
                pid, report = running.pop(ready)
                _tell(report, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
                events.unregister(ready)
                _close((ready, report))
                continue
            report, *fds = _receive(requests)
            try:
                pid = walls.fork_into(*fds[4:]) or _become(report, *fds)
                running[process := os.pidfd_open(pid)] = pid, report
                events.register(process, select.POLLIN)
            except OSError as error:
                _tell(report, error)
                os.close(report)
            _close(fds)


def _refuse_all(requests: socket.socket, reason: str) -> NoReturn:
    while True:
        fds = _receive(requests)
        _tell(fds[0], _UNFIT + reason)
        _close(fds)


def _receive(requests: socket.socket) -> list[int]:
    return socket.recv_fds(requests, 1, 6)[1] or os._exit(0)


def _tell(report: int, word: object) -> None:
    with suppress(OSError):
        os.write(report, str(word).encode(errors="replace"))


def _close(fds: Sequence[int]) -> None:
    for fd in fds:
        os.close(fd)


def _become(report: int, order: int, *fds: int) -> NoReturn:
    status = 1
    try:
        status = _settle_in(report, order, *fds)()
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    except TautError as error:
        print(f"taut: {error}", file=sys.stderr)
        status = 2
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def _settle_in(
    report: int, order: int, stdin: int, stdout: int, stderr: int, inside: int | None = None
) -> Callable[[], int]:
    try:
        for number, stream in enumerate((stdin, stdout, stderr)):
            os.dup2(stream, number)
        wanted: _Order = pickle.loads(os.read(order, os.fstat(order).st_size))
        program, cwd, env = wanted
        if inside:
            walls.join(inside)
        # The case can reach this process once its powers are gone, so nothing else stays open.
        os.closerange(3, report)
        os.closerange(report + 1, os.sysconf("SC_OPEN_MAX"))
        if inside:
            walls.give_up_powers()
        os.setpgid(0, 0)
        os.chdir(cwd)
        if not callable(program):
            os.set_inheritable(report, False)
            for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored, signal.SIG_DFL)
            os.execve(program[0], list(program), env)
        os.environ.update(env)
    except (OSError, ValueError) as error:
        _tell(report, error)
        raise SystemExit(1) from None
    os.close(report)
    return program
