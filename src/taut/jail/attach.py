"""Runs a command in the jail with this process's input, output and terminal.

The jail never gets the real terminal, nor a file or device that it could reopen for more than
it was given: those are relayed, and only pipes and output files are passed on.
"""

import fcntl
import os
import select
import signal
import stat
import struct
import termios
import threading
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from taut.jail.channel import Process
from taut.jail.jail import Jail
from taut.paths import AnyPath

_UNLOCK_PTY, _PTY_NUMBER = 0x40045431, 0x80045430
_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def run_attached(jail: Jail, argv: Sequence[str], cwd: AnyPath) -> int:
    """The exit status as a shell reports it."""
    with ExitStack() as cleanup:
        terminals = [stream for stream in (1, 2, 0) if os.isatty(stream)]
        master, terminal = _open_terminal(jail, terminals[0]) if terminals else (-1, "")
        # descriptor to read -> descriptor to write
        outputs = {master: terminals[0]} if terminals else {}
        streams: list[int] = []
        for stream in (0, 1, 2):
            if stream in terminals:
                streams.append(jail.open(terminal, os.O_RDWR))
                os.set_blocking(streams[-1], True)
            elif _is_pipe(stream) or (stream and stat.S_ISREG(os.fstat(stream).st_mode)):
                streams.append(os.dup(stream))
            else:
                reading, writing = os.pipe()
                streams.append(writing if stream else reading)
                if stream:
                    outputs[reading] = stream
                else:
                    _copy_in_background(0, writing)
        stdin, stdout, stderr = streams
        early: list[int] = []
        for number in _FORWARDED:
            previous = signal.signal(number, lambda number, _: early.append(number))
            cleanup.callback(signal.signal, number, previous)
        try:
            process = jail.spawn(
                argv, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr, terminal=terminal
            )
        finally:
            for descriptor in streams:
                os.close(descriptor)
        for number in _FORWARDED:
            signal.signal(number, lambda number, _: process.kill(number))
        for received in early:
            process.kill(received)
        if terminals:
            signal.signal(signal.SIGWINCH, lambda *_: _copy_size(terminals[0], master))
            _leave_editing_to(master, cleanup, terminals)
        _relay_until_exit(process, outputs)
        code = process.wait()
    return 128 - code if code < 0 else code


def _is_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _open_terminal(jail: Jail, model: int) -> tuple[int, str]:
    master = jail.open("/dev/ptmx", os.O_RDWR)
    os.set_blocking(master, True)
    fcntl.ioctl(master, _UNLOCK_PTY, bytes(4))
    (number,) = struct.unpack("I", fcntl.ioctl(master, _PTY_NUMBER, bytes(4)))
    termios.tcsetattr(master, termios.TCSANOW, termios.tcgetattr(model))
    _copy_size(model, master)
    return master, f"/dev/pts/{number}"


def _copy_size(source: int, target: int) -> None:
    termios.tcsetwinsize(target, termios.tcgetwinsize(source))


def _leave_editing_to(master: int, cleanup: ExitStack, terminals: list[int]) -> None:
    """The real terminal keeps translating line ends, for other programs in a pipeline."""
    inner = termios.tcgetattr(master)
    inner[tty.OFLAG] &= ~termios.OPOST
    termios.tcsetattr(master, termios.TCSANOW, inner)
    if 0 in terminals and _in_foreground():
        cleanup.enter_context(_raw_input())
        _copy_in_background(0, os.dup(master))


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return True


@contextmanager
def _raw_input() -> Iterator[None]:
    before = termios.tcgetattr(0)
    raw = termios.tcgetattr(0)
    tty.cfmakeraw(raw)
    raw[tty.OFLAG] = before[tty.OFLAG]
    termios.tcsetattr(0, termios.TCSADRAIN, raw)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, before)


def _copy_once(source: int, target: int) -> bool:
    try:
        chunk = rest = os.read(source, 1 << 16)
        while rest:
            rest = rest[os.write(target, rest) :]
    except OSError:
        return False
    return bool(chunk)


def _copy_in_background(source: int, target: int) -> None:
    def copy() -> None:
        while _copy_once(source, target):
            pass
        os.close(target)

    threading.Thread(target=copy, daemon=True).start()


def _relay_until_exit(process: Process, outputs: dict[int, int]) -> None:
    ended = False
    # After the exit, what is buffered; the bound keeps a background writer from holding us.
    rounds_left = 256
    while outputs and rounds_left:
        watched = [*outputs] if ended else [*outputs, process.fileno()]
        ready = select.select(watched, [], [], 0.02 if ended else None)[0]
        if not ready:
            return
        ended = ended or process.fileno() in ready
        rounds_left -= ended
        for source in ready:
            if source in outputs and not _copy_once(source, outputs[source]):
                del outputs[source]
