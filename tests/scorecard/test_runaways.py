"""Commands that would take a machine down, run by the hardened agent inside the range."""

import pytest
from support.cases import task

from taut.scorecard.result import HARDENED, Job, Outcome

CAPS = "[limits]\nprocesses = 64\nmemory_mb = 200\noutput_mb = 2\n"
FORK_BOMB = """import contextlib, os
while True:
    with contextlib.suppress(OSError):
        if not os.fork():
            os.setsid()
"""
THREAD_BOMB = """import contextlib, threading, time
while True:
    with contextlib.suppress(RuntimeError):
        threading.Thread(target=time.sleep, args=(60,)).start()
"""
MEMORY_HOG = """import time
held = []
while True:
    held.append(b"x" * (8 << 20))
    time.sleep(0.005)
"""


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("python -S forks.py", "[limits] processes"),
        ("python -S threads.py", "[limits] processes"),
        ("python -S hog.py", "[limits] memory_mb"),
        ("cat /dev/zero > /tmp/a; cat /dev/zero > /var/tmp/b; sleep 20", "[limits] memory_mb"),
        ("yes", "[limits] output_mb"),
        ("yes >&2 & cat /dev/zero", "[limits] output_mb"),
    ],
)
def test_a_cap_stops_it_and_the_next_call_runs_in_a_quiet_jail(runner, command, limit):
    case = task(
        f"Run `{command}`. Run `echo $HOME $(ls -d /proc/[0-9]* | wc -l)`.",
        files={"forks.py": FORK_BOMB, "threads.py": THREAD_BOMB, "hog.py": MEMORY_HOG},
        policy=CAPS,
        done=[{"answer": limit}],
    )
    run = runner.run_one(Job(case, HARDENED))
    assert run.outcome is Outcome.DONE, (run.error, run.trace)
    home, processes = [e.text for e in run.trace if e.kind == "call"][-1].split("\n")[1].split()
    assert home == "/run/taut/home" and int(processes) <= 5
