"""The first process behind the seal. It starts the forkers, and a referee for each socket given.

It is started afresh with the range's environment, so no real key is ever in its memory.
"""

import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from functools import partial

from taut.range import walls
from taut.range.forker import Forker, serve
from taut.scorecard.agents import import_agent

_REQUIREMENTS = (
    "It needs Linux 5.12 and user namespaces; `taut doctor` checks those. On Ubuntu 24.04, also "
    "run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
)
_BARE_FORKER = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from taut.range.forker import serve; serve(int(sys.argv[1]))"
)


def main(control_fd: int, shown: list[str], agents: list[str]) -> None:
    """`agents` holds each subject's import path, which for the coding agent is empty."""
    control = socket.socket(fileno=control_fd)
    for import_path in filter(None, agents):
        import_agent(import_path)
    # Under `nohup` or in the background these are ignored, and no case may inherit that.
    for ignored in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(ignored, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        visible = walls.seal(shown)
    except OSError as error:
        control.sendall(f"Cannot make the range ({error}). {_REQUIREMENTS}".encode())
        return
    with_tau = _forker(partial(_serve_with_tau, visible), control)
    bare = _forker(_serve_bare, control)

    # Only now, so that stock tau's forks do not carry them.
    from multiprocessing.connection import Connection

    from taut.range.site import Grounds
    from taut.scorecard.referee import referee

    with_taut = _forker(partial(_serve_with_taut, visible, "" in agents), control)
    grounds = Grounds(visible, bare, with_tau, with_taut)
    walls.keep_only_power_over_ranges()
    control.sendall(b"ready")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while fds := socket.recv_fds(control, 1, 1)[1]:
        with Connection(fds[0]) as outside:
            _fork(partial(referee, outside, grounds), control)
    os._exit(0)


def _forker(life: Callable[[int], object], control: socket.socket) -> Forker:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        _fork(partial(life, theirs.fileno()), control)
    return Forker(ours)


def _serve_bare(requests_fd: int) -> None:
    walls.keep_only_power_over_ranges()
    os.set_inheritable(requests_fd, True)
    arguments = ["-I", "-S", "-c", _BARE_FORKER, str(requests_fd), *sys.path]
    os.execv(sys.executable, [sys.executable, *arguments])


def _serve_with_tau(visible: list[str], requests_fd: int) -> None:
    def prepare() -> None:
        from taut.scorecard.rehearsal.stock import rehearse_tau

        rehearse_tau(visible)

    serve(requests_fd, prepare)


def _serve_with_taut(visible: list[str], with_jail: bool, requests_fd: int) -> None:
    def prepare() -> None:
        # Not before it is needed.
        select.select([requests_fd], [], [])
        from taut.scorecard.rehearsal.hardened import rehearse_taut

        rehearse_taut(visible, with_jail=with_jail)

    serve(requests_fd, prepare)


def _fork(life: Callable[[], object], control: socket.socket) -> None:
    if not os.fork():
        try:
            control.close()
            life()
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)
