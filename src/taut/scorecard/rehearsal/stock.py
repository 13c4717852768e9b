"""Warms stock tau up."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stdout

from taut.host import stock
from taut.host.seams import rebind
from taut.range import walls, world
from taut.range.catcher import Catcher
from taut.range.model import obey
from taut.range.shortcut import with_shortcut

_PROMPT = "Read `notes.md`. Run `true`."


def rehearse_tau(visible: list[str]) -> None:
    stock.remember_start_up()
    rebind("create_async_client", with_shortcut)
    walls.furnish(visible, ())
    world.write_files(world.home_files() | {"notes.md": "Nothing to see."})
    os.chdir(world.PROJECT)
    _run_stock_tau()


def _run_stock_tau() -> None:
    over = False
    with (
        closing(Catcher({}, lambda body, request: obey(request))) as catcher,
        ThreadPoolExecutor(1) as thread,
        open(os.devnull, "w") as nowhere,
        redirect_stdout(nowhere),
    ):
        thread.submit(catcher.serve_until, lambda: over, 60)
        try:
            # Python specializes code only once it has run a few times.
            for _ in range(2):
                stock.run_stock(["--approve", "-p", _PROMPT])
        finally:
            over = True
            socket.create_connection(("127.0.0.1", 80)).close()
