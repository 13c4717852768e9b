import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from support import endurance
from support.world import BIN, bash, call


def processes_named(word):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if word.encode() in (entry / "cmdline").read_bytes().split(b"\0"):
                found.append(int(entry.name))
        except OSError:
            continue
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def unique_duration():
    return f"300.{int.from_bytes(os.urandom(4))}"


def ancestor(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def test_a_killed_jail_is_an_error_and_the_next_call_gets_a_fresh_one(world):
    duration = unique_duration()

    def kill_the_spawner():
        os.kill(ancestor(eventually(lambda: processes_named(duration))[0]), signal.SIGKILL)

    threading.Thread(target=kill_the_spawner, daemon=True).start()
    played = world.play([bash(f"exec sleep {duration}"), bash("echo $HOME")])
    assert "The jail stopped" in played.results[0] and "/run/taut/home" in played.results[1]


def test_a_killed_taut_leaves_no_process_or_mount(world):
    duration = unique_duration()
    world.model.queue(bash(f"setsid sleep {duration} >/dev/null 2>&1 & sleep {duration}"))
    with subprocess.Popen(
        [BIN / "taut", "-p", "Wait."], cwd=world.project, env=world.env, stdin=subprocess.DEVNULL
    ) as run:
        eventually(lambda: len(processes_named(duration)) == 2)
        run.kill()
    eventually(lambda: not processes_named(duration))
    assert str(world.folder) not in Path("/proc/self/mountinfo").read_text()


def working_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [int(link.parent.name)] * (link.readlink() == folder)
    return found


def test_a_taut_killed_while_its_jail_starts_leaves_no_process(world):
    program = """import os, taut.jail.jail as jail
from taut.cli import main
jail._reported_pid = lambda _: os.kill(os.getpid(), 9)
main()"""
    assert world.run(sys.executable, "-c", program, "exec", "--", "true").returncode == -9
    eventually(lambda: not working_in(world.project))


def test_a_file_that_never_ends_is_refused_and_the_run_goes_on(world):
    played = world.play(
        [
            bash("truncate -s 1T huge; mkfifo pipe"),
            call("read", path="huge"),
            call("read", path="pipe"),
            call("read", path="/dev/zero"),
            bash("rm huge pipe; echo still here"),
        ]
    )
    _, huge, pipe, zero, last = played.results
    assert "larger than 128 MB ([limits] output_mb)" in huge
    assert "not a regular file" in pipe and "not a regular file" in zero and "still here" in last


def test_the_process_cap_holds_for_root_too(world):
    """The kernel's own limit does not bind root, whom the range never runs as."""
    world.write(world.tau_home / "taut.toml", "limits = {processes=40}")
    world.prefix = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"]
    played = world.play([bash("for n in $(seq 200); do sleep 60 & done; wait")])
    assert "[limits] processes" in played.results[0]


def test_a_full_disk_stops_the_call_with_the_cause(world):
    fill = f"mount -t tmpfs -o size=64k none {world.tau_home}; cd {world.tau_home}"
    script = f'{fill}; cat /dev/zero > filler 2>/dev/null; cd "$OLDPWD"; exec "$@"'
    world.prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    done = world.taut("exec", "--", "touch", "ran")
    assert done.returncode == 2 and "No space left" in done.stderr
    assert "Traceback" not in done.stderr and not (world.project / "ran").exists()


def test_eight_runs_share_one_home(world):
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda n: world.taut("exec", "--", "touch", f"f{n}"), range(8)))
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 8
    assert len(list(world.project.glob("f?"))) == 8
    assert world.taut("audit", "verify").returncode == 0


def test_a_workspace_may_have_any_name(world):
    odd = world.project.rename(world.project.with_name("a b\n'\"$x [项目] \\"))
    steps = [
        call("write", path="文 件\n", content="ok"),
        bash("cat 文*; git add . && git commit -qm x"),
    ]
    played = world.play(steps, cwd=odd)
    assert "\nok\n" in played.results[1] and "exited" not in played.results[1]


def test_five_thousand_calls_run_in_flat_memory(world):
    done = world.run(sys.executable, "-P", endurance.__file__, "5000")
    assert done.returncode == 0, done.stderr
    samples = [json.loads(line) for line in done.stdout.splitlines()]
    _, early, *_, late = samples
    # SQLite's cache fills to 2 MB, and the detector builds its fast matcher once.
    steps = sorted(after["mb"] - before["mb"] for before, after in pairwise(samples))
    assert sum(steps[:-1]) < 3 and steps[-1] < 12
    assert late["descriptors"] <= early["descriptors"] + 2 and late["threads"] <= early["threads"]
