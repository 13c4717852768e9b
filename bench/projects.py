"""Installs five real projects from the registries and runs their tests, outside and in the jail."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

TAUT = str(Path(sys.executable).with_name("taut"))
PYTHON = os.path.realpath(sys.executable)
PIP = [sys.executable, "-m", "pip"]
ROUNDS = 4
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


def build_and_test(
    project: Project, source: Path, folder: Path, prefix: list[str]
) -> tuple[float, float, str]:
    """Both times, and the result. It starts from a fresh copy, with empty caches."""
    scratch = ("TAU_HOME", "PIP_CACHE_DIR", "npm_config_cache")
    env = os.environ | {name: str(folder / name) for name in scratch}
    copy = shutil.copytree(source, folder / "project")
    marks = [time.perf_counter()]
    for script in (project.install, project.test):
        output = run([*prefix, "sh", "-c", script], copy, env)
        marks.append(time.perf_counter())
    shutil.rmtree(folder)
    result = ", ".join(" ".join(found.split()) for found in _COUNTS.findall(output))
    return marks[1] - marks[0], marks[2] - marks[1], result


def measure(project: Project, folder: Path, hosts: str) -> str:
    source = fetch_source(project, folder)
    sides = ([], [TAUT, "exec", "--allow-host", hosts, "--"])
    rounds = []
    for number in range(ROUNDS):
        # Whoever goes second finds the registry's own cache warm, so the sides take turns.
        order = -1 if number % 2 else 1
        pair = [build_and_test(project, source, folder / "round", side) for side in sides[::order]]
        rounds.append(pair[::order])
    results = {result for pair in rounds for *_, result in pair}
    if len(results) > 1 or "" in results:
        raise SystemExit(f"{project.package} gave different results: {results}")
    times = [median(pair[side][step] for pair in rounds) for step in (0, 1) for side in (0, 1)]
    # Each round's two runs are neighbours in time, so a slow spell of the machine hits both.
    ratio = median(sum(inside[:2]) / sum(outside[:2]) for outside, inside in rounds)
    cells = [project.package, project.kind, *results, *(f"{s:.1f} s" for s in times)]
    return f"| {' | '.join(cells)} | {ratio:.2f}× |"


def main() -> None:
    times = "Install | in the jail | Tests | in the jail | Ratio of both"
    print(f"| Project | Kind | Result, both sides | {times} |\n{'| --- ' * 8}|")
    with tempfile.TemporaryDirectory() as scratch:
        hosts = registry_hosts(Path(scratch))
        for number, project in enumerate(PROJECTS):
            print(measure(project, Path(scratch, str(number)), hosts), flush=True)


if __name__ == "__main__":
    main()
