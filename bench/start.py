"""Whole commands from a cold start, each beside its peer in interleaved rounds."""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from statistics import median

from bench.setting import BIN, World, bash, peers, sandbox_runtime_settings, scratch_world

ROUNDS = 15


def once(world: World, command: Sequence[object]) -> tuple[float, float]:
    """Milliseconds, and the largest process's megabytes."""
    if "-p" in command:
        world.model.queue(bash("true"))
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        cwd=world.project,
        env=world.env,
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    took = time.perf_counter() - start
    if status or world.model.script:
        raise SystemExit(f"{command} failed.")
    return took * 1000, usage.ru_maxrss / 1024


def with_a_vault(world: World) -> list[object]:
    """Words that give a command a second home, in which the model's key is encrypted."""
    home = shutil.copytree(world.tau_home, world.home / ".tau-with-vault")
    prefix: list[object] = ["env", f"TAU_HOME={home}"]
    key = world.env["MOCK_KEY"]
    world.run(*prefix, BIN / "taut", "vault", "set", "mock", "--key=file", input=key, check=True)
    return prefix


def commands_in(world: World) -> dict[str, list[object]]:
    taut, prompt = BIN / "taut", ["--approve", "-p", "Go."]
    return {
        "`taut exec -- true`": [taut, "exec", "--", "true"],
        "`srt -c true`": [peers() / ".bin/srt", "-c", "true"],
        "`taut -p`": [taut, *prompt],
        "`taut -p`, with a vault": [*with_a_vault(world), taut, *prompt],
        "`tau -p`": [BIN / "tau", *prompt],
        "`taut --help`": [taut, "--help"],
        "`taut policy`": [taut, "policy"],
        "`taut audit`": [taut, "audit"],
        "`taut vault list`": [taut, "vault", "list"],
    }


def main() -> None:
    columns = []
    for files, rounds in ((100, ROUNDS), (50_000, 5)):
        with scratch_world(files) as world:
            sandbox_runtime_settings(world)
            commands = commands_in(world)
            # The first round fills caches, and makes the guard's first copy.
            runs = [[once(world, c) for c in commands.values()] for _ in range(rounds + 1)][1:]
        samples = (zip(*column, strict=True) for column in zip(*runs, strict=True))
        # A child's peak counts this process's memory too, which hides a small command's own.
        columns.append(
            [
                f"{median(ms):,.0f} ms" + (f", {median(mb):.0f} MB" if "-p" in command else "")
                for command, (ms, mb) in zip(commands.values(), samples, strict=True)
            ]
        )
    print("| Command | 100 files | 50,000 files |\n| --- | --- | --- |")
    for row in zip(commands, *columns, strict=True):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
