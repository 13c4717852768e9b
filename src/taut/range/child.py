"""A process in the range, watched while the catcher serves."""

import fcntl
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import FileIO

from taut.errors import TautError
from taut.range.catcher import Catcher
from taut.range.forker import exit_status

TIME_LIMIT = 30
MAX_INPUT = 1 << 20
_MAX_OUTPUT = 64 << 20


class Child:
    def __init__(self, catcher: Catcher, start: Callable[[Sequence[int]], socket.socket]) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.status: int | None = None
        self._catcher = catcher
        self._consumed = 0
        (stdin, into), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._stdin = FileIO(into, "w")
        self._collect(FileIO(out), self.stdout)
        self._collect(FileIO(err), self.stderr)
        try:
            self._report = start((stdin, stdout, stderr))
        finally:
            for end in (stdin, stdout, stderr):
                os.close(end)
        catcher.watch(self._report, self._reap)

    def close(self) -> None:
        self._stdin.close()

    def _collect(self, pipe: FileIO, output: bytearray) -> None:
        def read() -> None:
            if data := pipe.read(1 << 16):
                output.extend(data[: _MAX_OUTPUT - len(output)])
            else:
                self._catcher.forget(pipe)

        self._catcher.watch(pipe, read)

    def _reap(self) -> None:
        self.status = exit_status(self._report)
        self._catcher.forget(self._report)

    def send(self, text: str) -> None:
        data = text.encode()
        if len(data) > MAX_INPUT:
            raise TautError(f"A step's input may be at most {MAX_INPUT >> 20} MB.")
        if len(data) > 1 << 15:
            fcntl.fcntl(self._stdin, fcntl.F_SETPIPE_SZ, MAX_INPUT)
        with suppress(BrokenPipeError):
            self._stdin.write(data)

    def read_line(self) -> bytes | None:
        """The next line of output, or None if the process ended first."""
        self._wait(lambda: self.stdout.find(b"\n", self._consumed) >= 0 or self.status is not None)
        if self.status is not None:
            self._catcher.drain()
        start, end = self._consumed, self.stdout.find(b"\n", self._consumed)
        if end < 0:
            return None
        self._consumed = end + 1
        return bytes(self.stdout[start:end])

    def finish(self) -> int:
        """End its input and wait for it."""
        self.close()
        self._wait(lambda: self.status is not None)
        self._catcher.drain()
        assert self.status is not None
        return self.status

    def complaint(self) -> str:
        return (self.stderr or self.stdout).decode(errors="replace").strip()[-1500:]

    def _wait(self, finished: Callable[[], bool]) -> None:
        if not self._catcher.serve_until(finished, TIME_LIMIT):
            raise TautError(f"A step was still running after {TIME_LIMIT} s. {self.complaint()}")
