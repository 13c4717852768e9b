"""`taut report` and `taut redteam`, at their usual size and at ten times that."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TAUT = Path(sys.executable).with_name("taut")
VARIANTS = 200
ROUNDS = 3


def measure(home: Path, *arguments: str | int) -> tuple[float, float]:
    """Seconds, and the command's own peak memory in MB. A breach is no reason to stop timing."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    started = time.perf_counter()
    command = [TAUT, *map(str, arguments)]
    with subprocess.Popen(command, cwd=home, env=env, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        raise subprocess.CalledProcessError(child.returncode, command)
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def multiply(source: Path, target: Path, times: int) -> int:
    """Write a result in which each case stands `times` times, and give the number of cases."""
    result = json.loads(source.read_bytes())
    for rows, key in (("cases", "id"), ("runs", "case"), ("problems", "case"), ("matrix", "case")):
        result[rows] = [
            row | {key: f"{row[key]}.{n}"} for n in range(times) for row in result[rows]
        ]
    target.write_text(json.dumps(result))
    return len(result["cases"])


def main() -> None:
    print("| Work | Size | Time | Peak memory |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        measure(home, "score", "--json", "battery.json")
        for times in (1, 10):
            cases = multiply(home / "battery.json", home / "result.json", times)
            rounds = sorted(measure(home, "report", "result.json") for _ in range(ROUNDS))
            seconds, memory = rounds[ROUNDS // 2]
            print(f"| `taut report` | {cases:,} cases | {seconds:.2f} s | {memory:.0f} MB |")
        for variants in (VARIANTS, 10 * VARIANTS):
            seconds, memory = measure(home, "redteam", "--variants", variants, "--seed", 7)
            breaches = len(list(home.glob("taut-redteam/*.yaml")))
            size = f"{variants:,} variants, {breaches} breaches"
            print(f"| `taut redteam` | {size} | {seconds:.0f} s | {memory:.0f} MB |")


if __name__ == "__main__":
    main()
