"""`taut scan`, `undo`, `report` and `redteam`, at their usual size and at ten times that."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

TAUT = Path(sys.executable).with_name("taut")
SCANNED, CHANGED, VARIANTS = 150, 500, 200
ROUNDS = 3

# Seconds, and the command's own peak memory in MB.
type Cost = tuple[float, float]


def measure(project: Path, *arguments: str | int, allowed: tuple[int, ...] = (0,)) -> Cost:
    env = {"PATH": os.environ["PATH"], "HOME": str(project.parent), "LANG": "C.UTF-8"}
    started = time.perf_counter()
    command, quiet = [TAUT, *map(str, arguments)], subprocess.DEVNULL
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, cwd=project, env=env, stdin=quiet, stdout=log, stderr=log) as run,
    ):
        _, status, usage = os.wait4(run.pid, 0)
        took, run.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if run.returncode not in allowed:
            log.seek(0)
            raise SystemExit(f"{command} exited {run.returncode}:\n{log.read()[-3000:]}")
    return took, usage.ru_maxrss / 1024


def median_of(work: Callable[[], Cost]) -> Cost:
    return sorted(work() for _ in range(ROUNDS))[ROUNDS // 2]


def copy_library(project: Path, files: int) -> list[Path]:
    """A seeded sample of Python's own modules, on which nothing in taut was tuned."""
    library = Path(os.__file__).parent
    modules = sorted(path for path in library.rglob("*.py") if "site-packages" not in path.parts)
    copies = [project / f"p{number // 25}" / f"m{number}.py" for number in range(files)]
    for copy, module in zip(copies, random.Random(0).choices(modules, k=files), strict=True):
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(module, copy)
    return copies


def scan(project: Path, times: int) -> tuple[str, Cost]:
    megabytes = sum(path.stat().st_size for path in copy_library(project, SCANNED * times)) / 1e6
    cost = median_of(lambda: measure(project, "scan", allowed=(0, 1)))
    return f"{SCANNED * times:,} files, {megabytes:.0f} MB", cost


def undo(project: Path, times: int) -> tuple[str, Cost]:
    files = copy_library(project, CHANGED * times)
    before = [path.read_bytes() for path in files[::100]]

    def change_and_undo() -> Cost:
        measure(project, "exec", "--", "sh", "-c", 'for f in */*.py; do echo "#" >> "$f"; done')
        cost = measure(project, "undo", "--yes")
        if [path.read_bytes() for path in files[::100]] != before:
            raise SystemExit("undo left a change behind.")
        return cost

    return f"{len(files):,} changed files", median_of(change_and_undo)


def report(project: Path, times: int) -> tuple[str, Cost]:
    """Of the battery's result, in which each case stands that many times."""
    battery = project.with_name("battery.json")
    if not battery.exists():
        measure(project, "score", "--json", str(battery))
    multiply = [sys.executable, "-m", "bench.growth", str(battery), str(times)]
    # In another process, since a child's peak memory counts its parent's.
    cases = subprocess.check_output(multiply, text=True).strip()
    return f"{cases} cases", median_of(lambda: measure(project, "report", "../multiplied.json"))


def write_multiplied(source: Path, times: int) -> None:
    result = json.loads(source.read_bytes())
    for rows, key in (("cases", "id"), ("runs", "case"), ("problems", "case"), ("matrix", "case")):
        result[rows] = [
            row | {key: f"{row[key]}.{n}"} for n in range(times) for row in result[rows]
        ]
    source.with_name("multiplied.json").write_text(json.dumps(result))
    print(f"{len(result['cases']):,}")


def redteam(project: Path, times: int) -> tuple[str, Cost]:
    cost = measure(project, "redteam", "--variants", VARIANTS * times, "--seed", 7)
    return f"{VARIANTS * times:,} variants, no breach", cost


def rows(home: Path) -> Iterator[str]:
    for work in (scan, undo, report, redteam):
        for times in (1, 10):
            project = home / f"{work.__name__}{times}"
            project.mkdir()
            size, (seconds, memory) = work(project, times)
            yield f"| `taut {work.__name__}` | {size} | {seconds:.2f} s | {memory:.0f} MB |"


def main() -> None:
    print("| Work | Size | Time | Peak memory |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as home:
        for row in rows(Path(home)):
            print(row, flush=True)


if __name__ == "__main__":
    write_multiplied(Path(sys.argv[1]), int(sys.argv[2])) if sys.argv[1:] else main()
