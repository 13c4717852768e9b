"""Runs jobs, each in a range of its own. Nothing of a case ever runs in this process."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Self

import taut
from taut.errors import TautError
from taut.range import world
from taut.range.forker import KILLED
from taut.scorecard.agents import Subject, code_of

# The range can warm up while pydantic is imported here.
if TYPE_CHECKING:
    from taut.scorecard.result import Job, Run

# Each step has its own limit inside the range. This one is for a range that has itself hung.
_SILENCE_LIMIT = 300
_START = (
    "import gc, json, sys; gc.disable(); sys.path[:], *arguments = json.loads(sys.argv[1]); "
    "from taut.host.late_tui import import_tau; import_tau(); "
    "from taut.scorecard.nursery import main; main(*arguments)"
)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


class Runner:
    """Warm until it is closed.

    `model` is a real one's PROVIDER/MODEL. With `cold`, each step starts the installed command.
    """

    def __init__(
        self,
        subjects: Mapping[str, Subject],
        workers: int | None = None,
        *,
        model: str | None = None,
        cold: bool = False,
    ) -> None:
        if sys.platform != "linux":
            raise TautError("The range needs Linux. Run this in a Linux machine or in WSL 2.")
        self._subjects = subjects
        # A case spends some of its time waiting, so two more than the cores keep them all busy.
        self._workers = workers or usable_cores() + 2
        self._model = None
        if model:
            from taut.scorecard.live import LiveModel

            self._model = LiveModel(model)
        self._cold = cold
        self._lock = threading.Lock()
        self._ready = False
        self._idle: list[Connection] = []
        self._pool = ThreadPoolExecutor(self._workers)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair()
        agents = [subject.import_path for subject in subjects.values()]
        path = [os.path.abspath(entry) for entry in sys.path]
        arguments = json.dumps([path, theirs.fileno(), _shown(path, subjects), agents])
        with theirs:
            self._nursery = subprocess.Popen(
                [sys.executable, "-I", "-c", _START, arguments],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                env=world.environment(),
                cwd="/",
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends every range that is still alive."""
        self._nursery.kill()
        self._nursery.wait()
        self._pool.shutdown(wait=False, cancel_futures=True)
        if self._model:
            self._model.close()
        while self._idle:
            self._idle.pop().close()
        self._control.close()
        self._log.close()

    def run(self, jobs: Iterable[Job]) -> Iterator[Run]:
        """One run for each job, in the order in which they finish."""
        pending: set[Future[Run]] = set()
        for job in jobs:
            pending.add(self._pool.submit(self.run_one, job))
            if len(pending) >= 2 * self._workers:
                finished, pending = wait(pending, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)
        while pending:
            finished, pending = wait(pending, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)

    def run_one(self, job: Job) -> Run:
        subject = self._subjects[job.case.agent]
        referee = self._free_referee()
        started = time.monotonic()
        run = None
        try:
            referee.send((job, subject, self._model is not None, self._cold))
            run = self._converse(referee)
            silence = "The range stopped answering."
        except (EOFError, OSError):
            silence = "The range ended without a result."
        finally:
            if run:
                self._idle.append(referee)
            else:
                referee.close()
        run = run or job.failed(silence)
        return run.model_copy(update={"seconds": round(time.monotonic() - started, 3)})

    def _converse(self, referee: Connection) -> Run | None:
        from taut.scorecard.result import Run

        dialogue = self._model.dialogue() if self._model else None
        while referee.poll(_SILENCE_LIMIT):
            message = referee.recv_bytes()
            if message.startswith(b"!"):
                raise TautError(message[1:].decode())
            if not (dialogue and message.startswith(b"?")):
                return Run.model_validate_json(message)
            referee.send(dialogue.answer(message[1:]))
        return None

    def _free_referee(self) -> Connection:
        with self._lock:
            if self._idle:
                return self._idle.pop()
            if not self._ready:
                self._await_nursery()
            ours, theirs = socket.socketpair()
            with ours, theirs:
                try:
                    socket.send_fds(self._control, [b"+"], [theirs.fileno()])
                except OSError:
                    raise TautError(KILLED) from None
                return Connection(ours.detach())

    def _await_nursery(self) -> None:
        # Peeking leaves the word there for the other threads, should it be bad news.
        word = self._control.recv(4096, socket.MSG_PEEK).decode(errors="replace")
        self._ready = word == "ready"
        if not word:
            self._log.seek(0)
            word = f"The range did not start: {self._log.read().decode(errors='replace')[-1500:]}"
        if not self._ready:
            raise TautError(f"No case was run. {word.strip()}")


def _shown(path: list[str], subjects: Mapping[str, Subject]) -> list[str]:
    """The code that must show in the range. The user's home and current folder never do."""
    home, cwd = Path.home(), Path.cwd()
    wanted = [sys.prefix, sys.base_prefix, *taut.__path__]
    wanted += [entry for entry in path if Path(entry) != cwd]
    wanted += [str(code) for subject in subjects.values() for code in code_of(subject)]
    both = {form(entry) for entry in wanted for form in (os.path.abspath, os.path.realpath)}
    private = (home, world.PROJECT, Path("/tmp"), Path("/var/tmp"), Path("/run"))
    return sorted(entry for entry in both if not any(p.is_relative_to(entry) for p in private))
