"""The warm process from which every range is forked.

It is started afresh with the range's environment, so no real key is ever in its memory. For each
socket that it is handed it forks a range, which reads one assignment there and writes back JSON.
"""

import gc
import os
import signal
import socket
import traceback
from multiprocessing.connection import Connection
from typing import NoReturn

from tau_agent.messages import AssistantMessage

from taut.errors import TautError
from taut.range import walls
from taut.scorecard.play import play
from taut.scorecard.rehearsal import import_everything, rehearse
from taut.scorecard.trace import clip

_REQUIREMENTS = (
    "It needs Linux 5.12 and user namespaces; `taut doctor` checks those. On Ubuntu 24.04, also "
    "run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
)


def main(control_fd: int, shown: list[str], agents: list[str]) -> None:
    """`agents` holds each subject's import path, which for the coding agent is empty."""
    control = socket.socket(fileno=control_fd)
    import_everything(agents)
    try:
        visible = walls.seal(shown)
        rehearse(visible, with_jail="" in agents)
    except OSError as error:
        control.sendall(f"Cannot make the range ({error}). {_REQUIREMENTS}".encode())
        return
    except TautError as error:
        control.sendall(str(error).encode())
        return
    control.sendall(b"ready")
    # Unless they are frozen, the collector in each fork touches, and so copies, every object.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while fds := socket.recv_fds(control, 1, 1)[1]:
        if not walls.fork_range():
            control.close()
            _live_and_die(Connection(fds[0]), visible)
        os.close(fds[0])
    os._exit(0)


def _live_and_die(outside: Connection, visible: list[str]) -> NoReturn:
    def relay(body: bytes) -> AssistantMessage:
        outside.send_bytes(b"?" + body)
        reply: AssistantMessage | str = outside.recv()
        if isinstance(reply, str):
            raise TautError(reply)
        return reply

    try:
        os.set_inheritable(outside.fileno(), False)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # The first process of a namespace gets only the signals that it handles.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        job, subject, live, cold = outside.recv()
        try:
            run = play(job, subject, visible, relay if live else None, cold)
        except OSError as error:
            run = job.failed(f"The range failed: {error}")
        except Exception:
            run = job.failed(clip(traceback.format_exc()))
        outside.send_bytes(run.model_dump_json().encode())
    finally:
        os._exit(0)
