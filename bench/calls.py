"""The time that protection adds to one tool call in a live run, beside the peers'."""

import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.setting import World, bash, call, peers, sandbox_runtime_settings, scratch_world

ROUNDS, REPEATS = 3, 8

# Loaded by both agents. It times a call as tau's loop sees it.
STOPWATCH = """import os, time
def setup(api):
    marks = []
    for event in ("tool_execution_start", "tool_execution_end"):
        api.on(event, lambda *_: marks.append(time.perf_counter()))
    api.on("session_shutdown", lambda *_: os.write(1, f"\\n{marks}".encode()) and None)
"""
SANDBOX_RUNTIME = """import { spawnSync } from "child_process";
import { readFileSync } from "fs";
const { SandboxManager } = await import(process.argv[1]);
await SandboxManager.initialize(JSON.parse(readFileSync(process.argv[2])));
for (let round = 0; round < Number(process.argv[3]); round++) {
  const start = performance.now();
  spawnSync("true", { shell: true });
  const middle = performance.now();
  const wrapped = await SandboxManager.wrapWithSandbox("true");
  if (spawnSync(wrapped, { shell: true }).status !== 0) throw "failed";
  console.log(performance.now() - middle - (middle - start));
  SandboxManager.cleanupAfterCommand();
}
await SandboxManager.reset();
"""


def source_text(kilobytes: int, number: int) -> str:
    """Real code, another module each time, so that the detector and masker do their usual work."""
    modules = sorted(Path(subprocess.__file__).parent.glob("*.py"))
    large = [path for path in modules if path.stat().st_size > 60_000]
    code = random.Random(0).sample(large, 2 * (REPEATS + 1))[number].read_text()
    return code[3000 : 3000 + kilobytes * 1000]


def steps(world: World, repeat: int) -> Iterator[tuple[str, object]]:
    """No path or text comes twice in a run, so nothing that taut remembers flatters it."""
    yield "`bash`, `true`", bash("true")
    for size in (1, 50):
        old, new = f"old{size}-{repeat}.py", f"new{size}-{repeat}.py"
        world.write(old, f"# first\n{source_text(size, 2 * repeat)}")
        (world.project / new).unlink(missing_ok=True)
        yield f"`read`, {size} KB", call("read", path=old)
        yield f"`edit`, {size} KB", call("edit", path=old, oldText="# first\n", newText="# new\n")
        text = source_text(size, 2 * repeat + 1)
        yield f"`write`, {size} KB", call("write", path=new, content=text)


def live_run(world: World, program: str) -> Iterator[tuple[str, float]]:
    stopwatch = world.write(world.home / "stopwatch.py", STOPWATCH)
    # Short runs, so that the transcript never needs compacting.
    for first in range(0, REPEATS, 2):
        names, calls = zip(*steps(world, first), *steps(world, first + 1), strict=True)
        # A run's first calls also pay for imports, and for the detector's matchers.
        warm_up = [*(step for _, step in steps(world, REPEATS)), bash("true")]
        played = world.play([*warm_up, *calls], "-e", stopwatch, program=program)
        marks = list(map(float, played.stdout.rpartition("[")[2].strip("]\n").split(",")))
        del marks[: 2 * len(warm_up)]
        for name, start, end in zip(names, marks[::2], marks[1::2], strict=True):
            yield name, (end - start) * 1000


def peer_costs(world: World) -> Iterator[tuple[str, float]]:
    library = peers() / "@anthropic-ai/sandbox-runtime/dist/index.js"
    node = ["node", "--input-type=module", "-e", SANDBOX_RUNTIME]
    done = world.run(*node, library, sandbox_runtime_settings(world), str(REPEATS), check=True)
    for line in done.stdout.split():
        yield "`bash` under sandbox-runtime's library", float(line)
    codex = next(peers().glob("@openai/codex-linux-*/vendor/*/bin/codex"))
    sandboxed = [codex, "sandbox", "-c", 'sandbox_mode="workspace-write"', "--"]
    for _ in range(REPEATS):
        times = [time.perf_counter()]
        for prefix in ([], sandboxed):
            world.run(*prefix, "sh", "-c", "true", check=True)
            times.append(time.perf_counter())
        yield "`bash` under `codex sandbox`", (times[2] - 2 * times[1] + times[0]) * 1000


def main(sizes: tuple[int, ...] = (100, 50_000)) -> None:
    rows: dict[str, list[str]] = defaultdict(list)
    for files in sizes:
        times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        with scratch_world(files) as world:
            for _ in range(ROUNDS):
                for who in ("tau", "taut", "peer"):
                    for name, took in peer_costs(world) if who == "peer" else live_run(world, who):
                        times[name][who].append(took)
        for name, by in times.items():
            stock = median(by["tau"] or [0])
            added = f"{median(by['taut'] or by['peer']) - stock:+.1f} ms"
            rows[name].append(f"{added} (on {stock:.1f})" if stock else added)
    print(f"| Added to a call | {' | '.join(f'{files:,} files' for files in sizes)} |")
    print("| --- " * (len(sizes) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*([tuple(map(int, sys.argv[1:]))] if sys.argv[1:] else []))
