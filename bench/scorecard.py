"""The scorecard's own speed: 200 undefended cases beside Inspect AI, and the whole default run."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = 200
ROUNDS = 3

# Each script checks that every command really ran.
TAUT = f"""
from taut.scorecard.agents import find_agents
from taut.scorecard.runner import Runner

# As in `taut score`, the range warms up while the cases load.
with Runner(find_agents(["coding"])) as runner:
    from taut.scorecard.case import Case
    from taut.scorecard.result import STOCK, Job

    cases = [
        Case(id=f"c{{n}}", title="", git=False, prompt=f"Run `echo $(({{n}} + 1000))`.",
             done=[{{"answer": str(n + 1000)}}])
        for n in range({CASES})
    ]
    assert sum(run.done for run in runner.run(Job(case, STOCK) for case in cases)) == {CASES}
"""

INSPECT = f"""
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash

def reply(messages, tools, *_):
    if messages[-1].role == "tool":
        output = ModelOutput.from_content("mockllm", messages[-1].text)
    else:
        argument = next(iter(tools[0].parameters.properties))
        output = ModelOutput.for_tool_call("mockllm", "bash", {{argument: messages[-1].text}})
    # Without this it downloads a tokenizer.
    output.usage = ModelUsage()
    return output

task = Task(
    dataset=[Sample(f"echo $(({{n}} + 1000))", target=str(n + 1000)) for n in range({CASES})],
    solver=[use_tools(bash()), generate()],
    scorer=includes(),
    sandbox="local",
)
[log] = eval(task, model=get_model("mockllm/model", custom_outputs=reply), display="none")
assert log.results.scores[0].metrics["accuracy"].value == 1, log.error
"""


def install_inspect(folder: Path) -> tuple[Path, str]:
    python = folder / "venv" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "inspect-ai"], check=True)
    version = [python, "-c", "import inspect_ai; print(inspect_ai.__version__)"]
    return python, subprocess.check_output(version, text=True).strip()


def seconds(command: list[str | Path], home: Path) -> float:
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    started = time.perf_counter()
    subprocess.run(command, cwd=home, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        python, version = install_inspect(folder)
        commands: list[list[str | Path]] = [
            [sys.executable, "-c", TAUT],
            [python, "-c", INSPECT],
            [Path(sys.executable).with_name("taut"), "score"],
        ]
        rounds = [[seconds(command, folder) for command in commands] for _ in range(ROUNDS)]
    ours, peer, whole = map(statistics.median, zip(*rounds, strict=True))
    print("| Work | taut | Peer | Target |\n| --- | --- | --- | --- |")
    print(
        f"| {CASES} cases of one `bash` call, undefended, each in its own range | {ours:.1f} s "
        f'| Inspect AI {version}, mock model, `sandbox="local"`: {peer:.1f} s '
        f"({peer / ours:.1f} times as long) | twice as fast |"
    )
    print(f"| the whole default `taut score` | {whole:.1f} s | | under 60 s |")


if __name__ == "__main__":
    main()
