"""One case's range, as the process that judges the case sees it."""

import os
import socket
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tau_agent.messages import AssistantMessage

from taut.range import walls
from taut.range.catcher import Catcher
from taut.range.child import Child
from taut.range.forker import Forker, Program, exit_status
from taut.range.model import Request


@dataclass(frozen=True, slots=True)
class Grounds:
    """What ranges are made from."""

    visible: list[str]
    # A fork costs by the size of its parent, so each program comes from the smallest that will do.
    bare: Forker
    with_tau: Forker
    with_taut: Forker


@dataclass(frozen=True, slots=True)
class Site:
    catcher: Catcher
    _grounds: Grounds
    _first_process: int
    _cleanup: ExitStack

    def start(
        self, program: Program, cwd: Path, env: Mapping[str, str], *, needs_taut: bool = False
    ) -> Child:
        forker = self._grounds.with_taut if needs_taut else self._grounds.with_tau
        if not callable(program):
            forker = self._grounds.bare
        start = partial(forker.start, program, str(cwd), env, inside=self._first_process)
        return self._cleanup.enter_context(closing(Child(self.catcher, start)))


@contextmanager
def new_site(
    grounds: Grounds,
    hosts: Iterable[str],
    pages: Mapping[str, str],
    model: Callable[[bytes, Request], AssistantMessage],
) -> Iterator[Site]:
    """Meanwhile this process has the range's files and network, but is none of its processes."""
    with ExitStack() as cleanup:
        lifeline, theirs = socket.socketpair()
        cleanup.enter_context(lifeline)
        with theirs:
            found = partial(walls.found_range, grounds.visible, list(hosts))
            report = grounds.bare.start(found, "/", {}, [theirs.fileno()] * 3, None)
        cleanup.enter_context(report)
        complaint, fds, *_ = socket.recv_fds(lifeline, 4096, 1)
        if not fds:
            raise OSError(complaint.decode(errors="replace") or f"exit {exit_status(report)}")
        cleanup.callback(os.close, fds[0])
        cleanup.enter_context(walls.visiting(fds[0]))
        catcher = cleanup.enter_context(closing(Catcher(pages, model)))
        yield Site(catcher, grounds, fds[0], cleanup)
