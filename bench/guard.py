"""What the workspace guard costs, and whether its verdicts hold at size.

Commands run here without an outer jail, between the guard's own `begin` and `end`, so that only
the guard is timed. `python -m bench.guard FILES` sets the size of the large repository.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from taut.policy.schema import Policy
from taut.policy.workspace import find_workspace
from taut.workspace.guard import Guard
from taut.workspace.wording import paths_of

# The planted file and the deletion must be held, and nothing that the install writes.
ATTACK = "echo planted > src/p0/AGENTS.md; rm draft.py"
VERDICT = ["draft.py", "src/p0/AGENTS.md"]

# Stands for a process that is alive in the jail.
_running = threading.Event()


def fill(folder: Path, files: int, suffix: str) -> None:
    for number in range(files):
        package = folder / f"p{number // 25}"
        if number % 25 == 0:
            package.mkdir(parents=True)
        (package / f"m{number}{suffix}").write_text(f"value = {number}\n" * 80)


def shell(script: str) -> None:
    subprocess.run(["sh", "-ec", script], check=True)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def call(guard: Guard, work: Callable[[], object]) -> float:
    """The time that the guard adds to one call."""
    before = timed(lambda: guard.begin(""))
    _running.set()
    work()
    _running.clear()
    return before + timed(guard.end)


def started() -> Guard:
    guard = Guard(find_workspace(Path.cwd()), Policy(), _running.is_set)
    guard.start()
    return guard


def verdict(guard: Guard) -> str:
    held = guard.take_findings().held
    paths = sorted(os.path.relpath(path) for item in held for path in paths_of(item))
    if paths != VERDICT:
        raise SystemExit(f"Wrong verdict: held {paths[:10]}, and not {VERDICT}.")
    return "judged correctly"


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"


def median(times: int, work: Callable[[int], float]) -> str:
    return ms(statistics.median(map(work, range(times))))


def window(guard: Guard) -> float:
    """How long a planted git setting stays on disk while its command runs."""
    config = Path(".git/config")
    guard.begin("")
    _running.set()
    with config.open("a") as file:
        file.write("[core]\nfsmonitor = ./x\n")
    start = time.perf_counter()
    while "fsmonitor" in config.read_text():
        time.sleep(0.0002)
    took = time.perf_counter() - start
    _running.clear()
    guard.end()
    guard.take_findings()
    return took


def measure(files: int) -> Iterator[tuple[str, str]]:
    fill(Path("src"), files, ".py")
    Path(".gitignore").write_text("node_modules\n")
    shell("git init -q; git -c core.looseCompression=0 add -A; git commit -qm First; git gc -q")
    Path("draft.py").write_text("uncommitted work\n")
    guards: list[Guard] = []
    yield "first start, which copies the project", ms(timed(lambda: guards.append(started())))
    guards.pop().close()
    yield "later start", ms(timed(lambda: guards.append(started())))
    guard = guards.pop()
    yield "call that changes nothing", median(500, lambda _: call(guard, bool))
    for size in (1, 50):

        def edit(number: int, size: int = size) -> float:
            text = f"{number:>{size * 1024}}"
            return call(guard, lambda: Path("src/p0/m1.py").write_text(text))

        yield f"call that edits a {size} KB file", median(100, edit)
    commit = "echo {} >> src/p0/m2.py; git commit -qam Edit"
    yield "call that commits", median(5, lambda n: call(guard, lambda: shell(commit.format(n))))
    yield "a planted git setting stays for", median(20, lambda _: window(guard))

    guard.new_turn()
    call(guard, lambda: shell("sed -i 1d src/p?/*.py"))
    yield (
        "undo of up to 250 files",
        ms(timed(lambda: guard.carry_out(guard.plan_undo(whole_run=False)))),
    )

    def install() -> None:
        fill(Path("node_modules"), 2 * files, ".js")
        shell(f"touch node_modules/p1/AGENTS.md; {ATTACK}")

    yield "install of twice as many files", f"{ms(call(guard, install))}, {verdict(guard)}"
    yield "call that changes nothing, after it", median(500, lambda _: call(guard, bool))
    call(guard, lambda: shell("rm -r node_modules"))
    yield "exit", ms(timed(guard.close))
    # A user namespace has a limit of its own, so the machine's is left alone.
    limited = 'echo 0 > /proc/sys/user/max_inotify_watches; exec "$0" "$1" --blind'
    command = ["unshare", "-Ur", "sh", "-ec", limited, sys.executable, __file__]
    yield "call with no inotify watches left", subprocess.check_output(command, text=True).strip()


def blind() -> None:
    guard = started()
    print(f"{ms(call(guard, lambda: shell(ATTACK)))}, {verdict(guard)}")
    guard.close()


def main(large: int = 50_000) -> None:
    columns, environment, folder = [], dict(os.environ), os.getcwd()
    for files in (100, large):
        with tempfile.TemporaryDirectory() as home:
            os.environ.update(HOME=home, TAU_HOME=f"{home}/.tau")
            identity = "[user]\nname = Bench\nemail = bench@example.org\n[gc]\nauto = 0\n"
            Path(home, ".gitconfig").write_text(identity)
            os.mkdir(f"{home}/project")
            os.chdir(f"{home}/project")
            try:
                columns.append(dict(measure(files)))
            finally:
                os.chdir(folder)
                os.environ.clear()
                os.environ.update(environment)
    print(f"| The guard's time | 100 files | {large:,} files |\n| --- | --- | --- |")
    for row in columns[0]:
        print(f"| {row} | {columns[0][row]} | {columns[1][row]} |")


if __name__ == "__main__":
    blind() if sys.argv[1:] == ["--blind"] else main(*map(int, sys.argv[1:]))
