"""Long runs: a session of 100 turns beside stock tau's, and 5,000 calls in one process."""

import json
import sys
from statistics import median

from bench.guard import timed
from bench.setting import ROOT, World, call, scratch_world

TURNS, ROUNDS = 100, 5


def long_session(world: World, program: str) -> float:
    reads = [call("read", path=f"src/p{n // 25}/m{n}.py") for n in range(TURNS)]
    return timed(lambda: world.play(reads, program=program))


def main() -> None:
    with scratch_world(TURNS) as world:
        rounds = [[long_session(world, one) for one in ("tau", "taut")] for _ in range(ROUNDS)]
        done = world.run(sys.executable, "-P", ROOT / "tests/support/endurance.py", "5000")
    stock, hardened = map(median, zip(*rounds, strict=True))
    print(f"One run of {TURNS} reads: tau {stock:.1f} s, taut {hardened:.1f} s.\n")
    print("| Calls | Time a call | Memory | Open files |\n| --- | --- | --- | --- |")
    for fifth, held in enumerate(map(json.loads, done.stdout.splitlines()), 1):
        print(
            f"| {fifth},000 | {held['ms']:.1f} ms | {held['mb']:.1f} MB | {held['descriptors']} |"
        )


if __name__ == "__main__":
    main()
