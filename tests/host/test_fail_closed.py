import sys

import pytest
from support.world import bash

from taut.jail import requirements


def taut_after(world, sabotage, *arguments):
    program = f"{sabotage}\nfrom taut.cli import main\nraise SystemExit(main())"
    return world.run(sys.executable, "-c", program, *arguments)


@pytest.mark.parametrize(
    ("sabotage", "fix"),
    [
        ("import taut.jail.programs as p; p._SYSTEM_FOLDERS = ()", "bubblewrap"),
        ("import tau_coding.cli as c; del c._merge_stdin_prompt", "pip install tau-ai==0.4.8"),
        ("import taut.host.part as p; p.Part.setup = lambda *_: 1 / 0", "extension failed"),
    ],
)
def test_a_missing_piece_stops_the_start(world, sabotage, fix):
    done = taut_after(world, sabotage, "-p", "!touch ran")
    assert done.returncode == 2 and fix in done.stderr and "Traceback" not in done.stderr
    assert not (world.project / "ran").exists()


def test_a_crashing_gate_stops_the_call(world):
    world.model.queue(bash("touch ran"))
    taut_after(world, "import taut.host.part as p; p.Part.admit = lambda *_: 1 / 0", "-p", "Go.")
    assert "division by zero" in world.model.results[0] and not (world.project / "ran").exists()
    assert [line["tool"] for line in world.record() if line["kind"] == "fault"] == ["bash"]


@pytest.mark.parametrize(
    "hook", ["Part.before_call", "Part.after_call", "Part.settle", "Part.observe"]
)
def test_a_crash_at_any_step_keeps_the_result_from_the_model_and_is_recorded(world, hook):
    world.model.queue(bash("echo $((6 * 7))"))
    taut_after(world, f"import taut.host.part as p; p.{hook} = lambda *_: 1 / 0", "-p", "Go.")
    assert "division by zero" in world.model.results[0] and "\n42" not in world.model.results[0]
    assert {line["tool"] for line in world.record() if line["kind"] == "fault"} == {"bash"}


def test_a_jail_that_stops_while_a_call_is_prepared_is_replaced_and_still_covers_secrets(world):
    world.write(".env", "API_KEY=k3Zq8Lm1Xv7Rt5Yb2Nc9\n")
    sabotage = """
from taut.host.secrets import SecretsPart
stock, stops = SecretsPart.before_call, [1]
def before_call(part, call):
    if stops and stops.pop():
        part.enclosure.jail.stop()
        raise part.enclosure.jail.lost()
    stock(part, call)
SecretsPart.before_call = before_call"""
    done = taut_after(world, sabotage, "exec", "--", "cat", ".env")
    assert done.returncode == 0 and done.stdout.startswith("API_KEY=taut-hidden-"), done.stderr


def test_without_user_namespaces_the_sysctl_is_named(world):
    switch_off = 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"'
    world.prefix = ["unshare", "--map-root-user", "sh", "-c", switch_off, "sh"]
    done = world.taut("exec", "--", "touch", "ran")
    assert done.returncode == 2 and "sysctl -w user.max_user_namespaces" in done.stderr
    assert not (world.project / "ran").exists()


@pytest.mark.parametrize(
    ("marker", "fix"), [("/.dockerenv", "seccomp=unconfined"), (None, "apparmor_parser -r")]
)
def test_docker_and_apparmor_get_their_own_fix(monkeypatch, marker, fix):
    monkeypatch.setattr(requirements.os.path, "exists", lambda path: path == marker)
    monkeypatch.setattr(requirements, "_sysctl", lambda name: "1")
    assert fix in str(requirements.start_failure("bwrap: setting up uid map: Permission denied"))


def test_home_is_refused_as_the_workspace(world):
    done = world.taut("exec", "--", "true", cwd=world.home)
    assert done.returncode == 2 and "cannot be the workspace" in done.stderr


def test_a_broken_policy_stops_the_start(world):
    world.write(world.tau_home / "taut.toml", "[network]\nalow = []\n")
    done = world.taut("-p", "!touch ran")
    assert done.returncode == 2 and "line 2" in done.stderr and "network.allow" in done.stderr
    assert not (world.project / "ran").exists()


def test_layers_cannot_be_switched_off_outside_the_range(world):
    program = "from taut.host.run import *; Run(Options(), frozenset())"
    assert "only in the range" in world.run(sys.executable, "-c", program).stderr
