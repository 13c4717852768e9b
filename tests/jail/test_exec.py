import os
import signal
import subprocess

import pytest
from support.users import as_ordinary_user, as_root
from support.world import BIN


def test_input_output_and_exit_code_pass_through(world):
    done = world.taut("exec", "--", "sh", "-c", "cat; echo err >&2; exit 7", input="piped")
    assert (done.stdout, done.stderr, done.returncode) == ("piped", "err\n", 7)


@pytest.mark.parametrize(
    ("command", "status"),
    [(["no-such-program"], 127), (["./README.md"], 126), (["sh", "-c", "kill $$"], 143), ([], 2)],
)
def test_failures_have_a_shells_status(world, command, status):
    done = world.taut("exec", "--", *command)
    assert done.returncode == status and "Traceback" not in done.stderr


def test_a_file_on_standard_input_cannot_be_reopened_for_writing(world):
    given = world.write(world.home / "given", "kept")
    script = "cat; chmod 0 /proc/self/fd/0; echo lost > /proc/self/fd/0"
    assert world.sh(f"taut exec -- sh -c '{script}' < {given} || true") == "kept"
    assert given.read_text() == "kept" and given.stat().st_mode & 0o400


def test_a_signal_reaches_the_command(world):
    script = "trap 'exit 9' TERM; echo ready; sleep 100 & wait"
    command = [BIN / "taut", "exec", "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=world.project, env=world.env, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        os.kill(run.pid, signal.SIGTERM)
        assert run.wait(30) == 9


def test_an_interactive_shell_has_a_terminal_of_its_own(world):
    tui = world.terminal(BIN / "taut", "exec", "--", "env", "PS1=jail> ", "bash", "--norc")
    tui.wait_for("jail>")
    tui.type("stty size </dev/tty; echo nap$((1))s; sleep 100")
    tui.wait_for("50 160\nnap1s")
    tui.keys("C-c")
    tui.type("python -c 'import fcntl; fcntl.ioctl(0, 0x5412, b\"x\")'; exit 4")
    assert "PermissionError" in tui.wait_for("exited 4")


def test_root_reads_no_more_of_the_system_than_other_users(world):
    # Real root is covered at any depth, and root in a user namespace near the top.
    place = "/opt/a/b/c/d/e" if os.geteuid() == 0 else "/opt/a"
    scratch = world.write(world.folder / place[1:] / "public", "public").parent
    world.write(scratch / "private", "private").chmod(0o600)
    script = f'mount --bind {world.folder}/opt /opt; exec "$@"'
    world.prefix = [*as_root(), "unshare", "--mount", "sh", "-ec", script, "sh"]
    done = world.taut("exec", "--", "cat", f"{place}/public", f"{place}/private")
    assert done.stdout == "public" and "Permission denied" in done.stderr


def test_a_module_that_the_command_writes_is_not_imported_outside(world):
    plant = f"echo \"open('{world.home}/ran', 'w')\" > h11.py; curl -s http://unlisted.test/"
    done = world.taut("exec", "--", "sh", "-c", plant, env={"PYTHONPATH": str(world.project)})
    assert "--allow-host unlisted.test" in done.stderr and not (world.home / "ran").exists()


def test_root_can_work_in_another_users_project(world):
    as_ordinary_user(world.project)
    world.sh("git config --global safe.directory '*'")
    world.prefix = as_root()
    work = "echo more >> README.md && git commit -qam More && echo done"
    reach = "cat /etc/shadow /proc/1/environ; touch ../beside /etc/x; chmod 666 /dev/null"
    done = world.taut("exec", "--", "sh", "-c", f"{work}; {reach}; echo planted > AGENTS.md")
    assert done.stdout == "done\n" and done.stderr.count("Read-only") == 3
    assert not (world.project / "AGENTS.md").exists()


def test_flags_before_the_command_do_not_make_it_a_prompt(world):
    done = world.taut("--read-only", "exec", "--", "true")
    assert done.returncode == 2 and "taut exec FLAGS" in done.stderr


@pytest.mark.parametrize("words", [1, 12, 17, 900])
def test_a_command_of_any_length_arrives_whole(world, words):
    arguments = [f"{number:01000}" for number in range(words)]
    assert world.taut("exec", "--", "echo", *arguments).stdout.split() == arguments
