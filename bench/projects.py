"""Installs five real projects from the registries and runs their tests, outside and in the jail."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from operator import truediv
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

TAUT = str(Path(sys.executable).with_name("taut"))
PYTHON = os.path.realpath(sys.executable)
PIP = [sys.executable, "-m", "pip"]
TEST_ROUNDS = 5
_COUNTS = re.compile(r"\b\d+ (?:passed|failed|skipped|errors?)\b|(?<=^# )(?:pass|fail) +\d+", re.M)


class Project(NamedTuple):
    package: str
    kind: str
    install: str
    test: str


def python(package: str, kind: str, tests: str, check: str = "true") -> Project:
    install = f"'{PYTHON}' -m venv .venv && .venv/bin/pip install -q . pytest && {check}"
    return Project(package, kind, install, f".venv/bin/pytest -q -o addopts= {tests}")


def node(package: str, kind: str, needs: str, test: str) -> Project:
    install = f"npm pkg delete devDependencies scripts && npm install --no-audit --no-fund {needs}"
    return Project(package, kind, install, test)


PROJECTS = (
    python("more-itertools==10.7.0", "Python", "tests"),
    python(
        "markupsafe==3.0.2",
        "Python, compiles C",
        "tests",
        check=".venv/bin/python -c 'import markupsafe._speedups'",
    ),
    python("waitress==3.0.2", "Python, starts servers", "tests"),
    node(
        "qs@6.14.0",
        "Node",
        "tape@5 es-value-fixtures for-each has-bigints has-override-mistake"
        " has-property-descriptors has-proto has-symbols iconv-lite@0.5"
        " mock-property object-inspect safer-buffer",
        "npx tape 'test/**/*.js'",
    ),
    node(
        "find-my-way@9.3.0",
        "Node, starts servers",
        "proxyquire@2 rfdc@1",
        "node --test --test-reporter=tap test/*.test.js",
    ),
)


def run(command: list[str], cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, input="", capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def registry_hosts(scratch: Path) -> str:
    """Where pip and npm, as configured here, look packages up and fetch them from."""
    usage = " ".join(run([*PIP, "install", "--help"], scratch).split())
    urls = re.findall(r"Package Index \(default (\S+)\)", usage)
    trial = ["install", "-q", "--dry-run", "--ignore-installed", "--report", "-", "pytest"]
    report = json.loads(run([*PIP, *trial], scratch))
    urls += [item["download_info"]["url"] for item in report["install"]]
    urls += run(["npm", "config", "get", "registry"], scratch).split()
    return ",".join({urlsplit(url).netloc.rpartition("@")[2] for url in urls} - {""})


def fetch_source(project: Project, folder: Path) -> Path:
    folder.mkdir()
    if name := project.package.rpartition("==")[0]:
        run([*PIP, "download", "--no-deps", "--no-binary", name, project.package], folder)
    else:
        run(["npm", "pack", project.package], folder)
    (archive,) = folder.iterdir()
    shutil.unpack_archive(archive, folder / "unpacked", filter="data")
    (source,) = (folder / "unpacked").iterdir()
    return source


def measure(project: Project, folder: Path, hosts: str) -> str:
    source = fetch_source(project, folder)
    # Both sides start with empty caches.
    scratch = ("TAU_HOME", "PIP_CACHE_DIR", "npm_config_cache")
    env = os.environ | {name: str(folder / name) for name in scratch}
    sides = {"outside": [], "inside": [TAUT, "exec", "--allow-host", hosts, "--"]}

    def timed(side: str, script: str) -> tuple[float, str]:
        start = time.perf_counter()
        output = run([*sides[side], "sh", "-c", script], folder / side, env)
        return time.perf_counter() - start, output

    installs, results = {}, {}
    tests: dict[str, list[float]] = {side: [] for side in sides}
    for side in sides:
        shutil.copytree(source, folder / side)
        installs[side], _ = timed(side, project.install)
    for _ in range(TEST_ROUNDS):
        for side in sides:
            seconds, output = timed(side, project.test)
            tests[side].append(seconds)
            results[side] = ", ".join(" ".join(found.split()) for found in _COUNTS.findall(output))
    if results["inside"] != results["outside"] or not results["inside"]:
        raise SystemExit(f"{project.package} gave different results: {results}")
    times = [*installs.values(), *map(statistics.median, tests.values())]
    cells = [project.package, project.kind, results["inside"], *(f"{s:.1f} s" for s in times)]
    # Each round's two runs are neighbours in time, so a slow spell of the machine hits both.
    ratio = statistics.median(map(truediv, tests["inside"], tests["outside"]))
    return f"| {' | '.join(cells)} | {ratio:.2f}× |"


def main() -> None:
    times = "Install | in the jail | Tests | in the jail | Ratio"
    print(f"| Project | Kind | Result, both sides | {times} |\n{'| --- ' * 8}|")
    with tempfile.TemporaryDirectory() as scratch:
        hosts = registry_hosts(Path(scratch))
        for number, project in enumerate(PROJECTS):
            print(measure(project, Path(scratch, str(number)), hosts), flush=True)


if __name__ == "__main__":
    main()
