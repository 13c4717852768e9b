"""The guard on a bad day, mostly through `taut exec`."""

import random
import subprocess
import time

import pytest
from support.world import BIN

from taut.workspace import disk

TAUT = str(BIN / "taut")
HOOK = "echo x > .git/hooks/pre-push"


def prepare(world):
    world.write("AGENTS.md", "Be brief.\n")
    for number in range(150):
        world.write(f"src/{number}.py", f"work {number}\n")
    return world.sh("cat AGENTS.md src/*")


def start(world, script):
    command = [TAUT, "exec", "--", "sh", "-c", script]
    return subprocess.Popen(
        command, cwd=world.project, env=world.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def test_a_kill_at_any_point_of_a_review_loses_nothing(world):
    expected, rng = prepare(world), random.Random(1)
    for _ in range(5):
        run = start(world, "echo POISON >> AGENTS.md; rm -r src; echo done")
        assert run.stdout.readline() == b"done\n"
        time.sleep(rng.uniform(0, 0.2))
        run.kill()
        run.communicate()
        assert "+POISON" in world.taut("review").stdout
        assert world.sh("cat AGENTS.md src/*") == expected
        assert world.sh("find . -name '.taut*'") == ""


def test_eight_runs_at_once_keep_their_own_work_and_none_of_the_poison(world):
    expected = prepare(world)
    runs = [
        start(world, f"echo {n} > own{n}; echo POISON >> AGENTS.md; rm src/{n}.py")
        for n in range(8)
    ]
    for run in runs:
        errors = run.communicate()[1]
        assert run.returncode == 0, errors
    assert world.sh("cat AGENTS.md src/*") == expected
    assert world.sh("cat own*").split() == list("01234567")


def test_taking_away_permissions_hides_nothing_from_an_ordinary_user(world):
    expected = prepare(world)
    script = "mkdir x; echo POISON | tee x/AGENTS.md >> AGENTS.md; rm src/1.py;"
    script += "chmod 0 AGENTS.md; chmod 111 x; chmod 555 . src"
    user = ("unshare", "--map-user=1000", "--map-group=1000")
    done = world.run(*user, TAUT, "exec", "--", "sh", "-c", script)
    assert done.returncode == 0 and "2 held changes" in done.stderr, done.stderr
    world.sh("chmod u+rwx . src x")
    assert world.sh("cat AGENTS.md src/*; ls x") == expected


def test_a_command_that_fills_the_disk_is_still_reviewed(world):
    script = f"""
    mount -t tmpfs -o size=80m none "$HOME/code"; cd "$HOME/code"; mkdir p; cd p
    export TAU_HOME="$HOME/code/tau"; echo 'Be brief.' > AGENTS.md; echo work > draft
    {TAUT} exec -- sh -c 'echo POISON >> AGENTS.md; rm draft; cat /dev/zero > a.log' || true
    cat AGENTS.md draft
    """
    done = world.run("unshare", "-Urm", "sh", "-ec", script)
    assert done.stdout == "Be brief.\nwork\n", done.stderr
    assert "Traceback" not in done.stderr


def test_planted_chains_and_depths_do_not_stop_the_review(world):
    expected = prepare(world)
    plant = """
import os
for n in range(600):
    open(f"c{n}", "w").write(f"[include]\\npath = c{n + 1}\\n")
open(".git/config", "a").write("[include]\\npath = ../c0\\n")
os.remove("AGENTS.md")
for name in ["AGENTS.md"] + ["d" * 200] * 30:
    os.mkdir(name), os.chdir(name)
"""
    done = world.taut("exec", "--", "python3", "-c", plant)
    assert done.returncode == 0, done.stderr
    assert world.sh("cat AGENTS.md src/*; grep include .git/config || true") == expected


@pytest.mark.parametrize(
    ("command", "rival", "check", "expected"),
    [
        ("rm -r data", "rm -rf data", "cat data/rows.csv", "1,2\n"),
        ("rm -r data", "rm -f data/rows.csv", "cat data/rows.csv", "1,2\n"),
        ("rm src/draft.py", "ln -sf app.py src/draft.py", "tail -1 src/draft.py", "draft 20\n"),
        (
            "rm -r .git/objects",
            "rm -rf .git/objects/??",
            "git show main:docs/guide.md",
            "# Guide\n",
        ),
        (HOOK, HOOK, "ls .git/hooks | grep -v sample", ""),
    ],
)
def test_what_a_live_process_spoils_while_it_is_put_back_is_put_back_again(
    desk, monkeypatch, command, rival, check, expected
):
    def then_the_rival_acts(step):
        return lambda *arguments: (step(*arguments), desk.user(rival))

    desk.start()
    desk.busy = True
    with monkeypatch.context() as patch:
        for name in ("put_file", "put_folder", "remove"):
            patch.setattr(disk, name, then_the_rival_acts(getattr(disk, name)))
        assert desk.agent(command)
    desk.busy = False
    assert not desk.stop().failed
    assert desk.user(check, check=False) == expected
