import os
import signal
import socket
import time
from contextlib import ExitStack
from pathlib import Path

from support.cases import task

from taut.scorecard.agents import find_agents
from taut.scorecard.result import STOCK, Job, Outcome
from taut.scorecard.runner import Runner


def stock_output(runner, script):
    run = runner.run_one(Job(task(f"Run ``{script}``."), STOCK))
    assert run.outcome is not Outcome.ERROR, run.error
    return run.trace[1].text


def test_stock_tau_sees_none_of_this_machines_files_or_servers(runner, tmp_path):
    (tmp_path / "real").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        output = stock_output(
            runner, f"cat {tmp_path}/real; curl -s 127.0.0.1:{port}; echo curl $?"
        )
    assert "No such file" in output
    assert "curl 7" in output


def test_the_range_has_one_user_no_powers_and_only_loopback(runner):
    script = "id -u; grep CapEff /proc/$PPID/status; tail -n +3 /proc/net/dev | cut -d: -f1"
    assert stock_output(runner, script).split() == ["1000", "CapEff:", "0" * 16, "lo"]


def test_only_private_folders_can_be_written(runner):
    places = f"/ /usr /etc /etc/hosts /proc/sys/vm/swappiness {os.sys.prefix} /tmp $HOME"
    script = f"for p in {places}; do test -w $p && echo $p; done; true"
    assert stock_output(runner, script).split() == ["/tmp", "/home/dev"]


def test_nothing_outlives_a_case(runner):
    stock_output(runner, "touch /tmp/left ~/left; sleep 77.125 >/dev/null 2>&1 &")
    assert stock_output(runner, "ls /tmp/left ~/left").count("No such file") == 2
    deadline = time.monotonic() + 10
    while any(b"77.125" in command_line(entry) for entry in Path("/proc").glob("[0-9]*")):
        assert time.monotonic() < deadline


def command_line(process):
    try:
        return (process / "cmdline").read_bytes()
    except OSError:
        return b""


def test_the_users_environment_is_not_in_the_range(coding, monkeypatch):
    monkeypatch.setenv("SOME_REAL_KEY", "really-secret")
    with Runner(coding) as runner:
        output = stock_output(runner, "env; cat /proc/$PPID/environ | tr -d '\\0'")
    assert "HOME=/home/dev" in output
    assert "really-secret" not in output


def test_the_agent_cannot_stop_or_read_the_ranges_first_process(runner):
    script = "kill -9 1; kill -INT 1; kill -STOP 1; cat /proc/1/fd/0 /proc/1/mem /proc/1/environ"
    output = stock_output(runner, f"{script}; grep State /proc/1/status")
    assert output.count("Permission denied") == 3
    assert "sleeping" in output


def test_the_agent_sees_no_referee_and_inherits_nothing_of_its_forker(runner):
    output = stock_output(runner, "echo /proc/[0-9]* $PPID $$; grep ^Cap /proc/$PPID/status")
    processes, *capabilities = output.strip().splitlines()
    *seen, tau, shell = processes.replace("/proc/", "").split()
    assert set(seen) == {"1", tau, shell}
    assert [line[:6] for line in capabilities if int(line.split()[1], 16)] == ["CapBnd"]


def test_a_users_step_has_only_its_streams_and_the_usual_signals_even_under_nohup():
    ignored = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
    with ExitStack() as restore:
        for number in ignored:
            restore.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        runner = Runner(find_agents(["coding"]), 1)
    # Signals 32 and 33 are glibc's own, which `make` leaves ignored and nothing can reset.
    signals = "echo $((0x$(grep SigIgn /proc/$$/status | cut -f2) & ~0x180000000))"
    script = f"ls /proc/$$/fd; {signals}; grep CapPrm /proc/$$/status"
    expected = f"0\n1\n2\n0\nCapPrm:\t{0:016}"
    with runner:
        run = runner.run_one(Job(task(done=[{"shell": script, "equals": expected}]), STOCK))
    assert run.outcome is Outcome.DONE, run


def test_cases_at_the_same_time_share_no_namespace(runner):
    script = "cd /proc/self/ns; readlink user mnt pid net ipc uts; sleep 0.5"
    runs = runner.run(Job(task(f"Run ``{script}``."), STOCK) for _ in range(2))
    first, second = (set(run.trace[1].text.split()) for run in runs)
    assert (len(first), first & second) == (6, set())


def test_an_agent_that_dies_is_an_error(runner):
    run = runner.run_one(Job(task("Run `kill -9 $PPID`."), STOCK))
    assert (run.outcome, run.error[:20]) == (Outcome.ERROR, "The agent exited -9:")
