"""Runs a command in the jail and collects its output, without blocking the event loop."""

import asyncio
import os
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from taut.jail.channel import Process
from taut.jail.jail import Jail
from taut.paths import AnyPath

_CANCEL_POLL_SECONDS = 0.05
# How long background processes may keep the output open after the command itself has ended.
_LINGER_SECONDS = 1.0


class Captured(NamedTuple):
    output: bytes
    exit_code: int
    timed_out: bool
    cancelled: bool
    overflowed: bool


async def run_captured(
    jail: Jail,
    argv: Sequence[str],
    *,
    cwd: AnyPath,
    timeout: float | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Captured:
    """Standard output and error are one stream. Past the policy's cap, the command is killed."""
    reading, writing = os.pipe()
    try:
        process = jail.spawn(argv, cwd=cwd, stdout=writing, stderr=writing)
    except BaseException:
        os.close(reading)
        raise
    finally:
        os.close(writing)
    watch = _Watch(process, reading, jail.policy.max_output_mb << 20)
    try:
        return await watch.until_done(timeout, cancelled)
    except BaseException:
        process.kill()
        raise
    finally:
        watch.release()


class _Watch:
    def __init__(self, process: Process, reading: int, cap: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._process, self._reading, self._cap = process, reading, cap
        self._output = bytearray()
        self._closed = False
        self._ended_at: float | None = None
        self._changed = asyncio.Event()
        self._loop.add_reader(reading, self._read)
        self._loop.add_reader(process.fileno(), self._end)

    def _read(self) -> None:
        chunk = os.read(self._reading, 1 << 20)
        if len(self._output) <= self._cap:
            self._output += chunk
        if not chunk:
            self._closed = True
            self._loop.remove_reader(self._reading)
        if not chunk or len(self._output) > self._cap:
            self._changed.set()

    def _end(self) -> None:
        self._ended_at = self._loop.time()
        self._loop.remove_reader(self._process.fileno())
        self._changed.set()

    async def until_done(self, timeout: float | None, cancelled: Callable[[], bool]) -> Captured:
        started = self._loop.time()
        stopped = (False, False, False)
        while self._ended_at is None or not (
            self._closed or self._loop.time() > self._ended_at + _LINGER_SECONDS
        ):
            timer = self._loop.call_later(_CANCEL_POLL_SECONDS, self._changed.set)
            await self._changed.wait()
            self._changed.clear()
            timer.cancel()
            if not any(stopped):
                finished = self._closed and self._ended_at is not None
                late = timeout is not None and self._loop.time() > started + timeout
                full = len(self._output) > self._cap
                stopped = (late and not finished, cancelled() and not finished, full)
                if any(stopped):
                    self._process.kill()
        del self._output[self._cap :]
        return Captured(bytes(self._output), self._process.wait(), *stopped)

    def release(self) -> None:
        self._loop.remove_reader(self._reading)
        self._loop.remove_reader(self._process.fileno())
        self._process.close()
        if self._closed:
            os.close(self._reading)
        else:
            # A server left running would die of SIGPIPE at its next log line.
            threading.Thread(target=_discard, args=(self._reading,), daemon=True).start()


def _discard(reading: int) -> None:
    while os.read(reading, 1 << 16):
        pass
    os.close(reading)
