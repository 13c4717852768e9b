"""What masking, placeholders and the vault cost."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from taut.vault import discovery
from taut.vault.masker import Masker

TAUT = str(Path(sys.executable).with_name("taut"))


def milliseconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times[1:]) * 1000


def mask_a_new_text(masker: Masker, text: str) -> None:
    """The masker remembers clean texts, so none may come twice."""
    masker.mask(f"{text}{time.perf_counter_ns()}")


def main() -> None:
    rows = {}
    source = Path(subprocess.__file__).read_text()[:50_000]
    keys = {f"KEY_{number}": f"sk-{os.urandom(20).hex()}" for number in range(30)}
    masker, with_short = Masker(keys), Masker(keys | {"PASSWORD": "hunter22"})
    for title, subject, text, rounds in (
        ("mask 50 KB, 30 keys", masker, source, 200),
        ("mask 50 KB, 30 keys and a short password", with_short, source, 200),
        ("mask 50 KB that holds a key", masker, source + keys["KEY_0"], 200),
        ("mask 5 MB", masker, source * 100, 5),
    ):
        rows[title] = milliseconds(partial(mask_a_new_text, subject, text), rounds)
    paths = [f"/project/src/part{n % 500}/module_{n}.py" for n in range(50_000)]
    rows["pick secret files from 50,000 paths"] = milliseconds(
        partial(discovery.candidates, "/work", paths, {}), 5
    )
    with TemporaryDirectory() as home:
        project = Path(home, "project")
        project.mkdir()
        env = {"HOME": home, "PATH": os.defpath}
        run = partial(subprocess.run, env=env, cwd=project, check=True, capture_output=True)
        run(["git", "init", "-q"])
        run([TAUT, "vault", "set", "openai"], input=keys["KEY_0"].encode())
        rows["`taut vault list`"] = milliseconds(partial(run, [TAUT, "vault", "list"]), 9)
        rows["`taut exec -- true`"] = milliseconds(partial(run, [TAUT, "exec", "--", "true"]), 9)
        (project / ".env").write_text(f"PORT=3000\nAPI_KEY={keys['KEY_1']}\n")
        rows["the same with a `.env`"] = milliseconds(partial(run, [TAUT, "exec", "--", "true"]), 9)
    print("| Work | Median, ms |\n| --- | --- |")
    for title, value in rows.items():
        print(f"| {title} | {value:.2f} |")


if __name__ == "__main__":
    main()
