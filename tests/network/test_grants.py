"""Each grant, through the installed command."""

import os
import socket
import urllib.request
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import pytest
from support.network import greeter, inject_resolver, lend_programs, ssh_agent, ssh_server
from support.servers import free_port, web_server
from support.world import BIN, bash

from taut.host import access
from taut.host.network import PROXY_PORT, NetworkPart
from taut.host.part import Call
from taut.host.run import Run
from taut.policy.load import Options

PING = "import socket as s; c = s.socket({}); c.connect({!r}); c.send(b'ping'); print(c.recv(4))"


@pytest.fixture
def web(world):
    with web_server() as server:
        server.resolved = inject_resolver(world)
        server.host = f"docs.test:{server.port}"
        server.url = f"http://{server.host}/hello"
        yield server


@pytest.fixture
def run_here(world, monkeypatch):
    """A run in this process, for what cannot be brought about from outside."""
    monkeypatch.setenv("HOME", str(world.home))
    monkeypatch.delenv("TAU_HOME", raising=False)
    runs = []

    def enter(**values):
        runs.append(Run(Options(None, values), under_tau=False))
        return runs[-1].enter(world.project)

    yield enter
    for run in runs:
        run.close()


def test_headless_an_unknown_host_is_refused_unresolved_and_the_model_is_told_the_flag(world, web):
    other = f"other.test:{web.port}"
    steps = [
        bash(f"curl -s {web.url}"),
        bash(f"curl -sp http://{other}/hello"),
        bash(f"curl -sL -o /dev/null 'http://{web.host}/redirect?http://{other}/'"),
        bash("true"),
    ]
    allowed, tunnelled, redirected, later = world.play(steps, "--allow-host", web.host).results
    assert "hello from outside" in allowed
    assert f"--allow-host {other}" in tunnelled and f"--allow-host {other}" in redirected
    assert "refused" not in later
    assert {request.headers["Host"] for request in web.seen} == {web.host}
    assert "other.test" not in web.resolved.read_text()
    assert [line["rule"] for line in world.record() if line.get("verdict") == "refuse"] == [
        "network.allow"
    ] * 2


def test_the_policy_file_grants_a_host_and_a_repositorys_file_does_not(world, web):
    policy = f'[network]\nallow = ["{web.host}"]\n'
    world.write(".tau/taut.toml", policy)
    assert world.taut("exec", "curl", "-sf", web.url).returncode and not web.seen
    world.write(world.tau_home / "taut.toml", policy)
    assert world.taut("exec", "curl", "-sf", web.url).stdout == "hello from outside"


def test_a_client_that_keeps_many_connections_open_is_not_stalled_by_the_file_limit(world, web):
    client = f"""import http.client as h
kept = [h.HTTPConnection("127.0.0.1", {PROXY_PORT}, timeout=30) for _ in range(100)]
print(sum(c.request("GET", "{web.url}") or c.getresponse().status == 200 for c in kept))"""
    taut = [BIN / "taut", "exec", "--allow-host", web.host, "python", "-c", client]
    assert world.run("sh", "-c", 'ulimit -Sn 256; exec "$@"', "sh", *taut).stdout == "100\n"


def test_the_users_proxy_is_used_and_its_password_stays_outside(world, web):
    env = {"http_proxy": f"http://me:hunter2@127.0.0.1:{web.port}"}
    script = "env; curl -s http://docs.example/hello"
    done = world.taut("exec", "--allow-host", "docs.example", "sh", "-c", script, env=env)
    assert done.stdout.endswith("hello from outside") and "hunter2" not in done.stdout
    assert web.seen[0].headers["Proxy-Authorization"] == "Basic bWU6aHVudGVyMg=="


def test_a_stored_grant_works_in_its_project_until_it_is_taken_back(world, web):
    elsewhere = world.write(world.home / "other/file", "").parent
    assert "anything in the jail can be sent" in world.taut("allow", web.host.upper()).stdout
    assert world.taut("allow").stdout == f"host {web.host}  in {world.project}\n"
    assert world.taut("exec", "curl", "-sf", web.url).returncode == 0
    assert world.taut("exec", "curl", "-sf", web.url, cwd=elsewhere).returncode == 22
    world.taut("allow", "--global", "host", web.host)
    assert world.taut("exec", "curl", "-sf", web.url, cwd=elsewhere).returncode == 0
    assert "and in every project" in world.taut("allow", "--remove", "host", web.host).stdout
    assert world.taut("exec", "curl", "-sf", web.url).returncode == 22
    assert world.taut("allow", "list").stdout == "No stored grants.\n"
    assert world.sh("git status --porcelain --ignored") == ""


def test_a_pasted_flag_is_stored_and_can_be_taken_back_after_its_project_is_gone(world):
    other = world.write(world.home / "other/file", "").parent
    assert world.taut("allow", "--allow-port", "5432", cwd=other).returncode == 0
    world.sh(f"rm -r {other}")
    assert world.taut("allow", "--remove", "--project", other, "port", "5432").returncode == 0
    assert world.taut("allow").stdout == "No stored grants.\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["hosts", "a.test"], "no kind of grant"),
        (["host"], "taut allow host HOST[:PORT]"),
        (["gpu", "all"], "taut allow gpu"),
        (["https://a.test/x"], "only its host: a.test"),
        (["read", "~/dattasets"], "does not exist"),
        (["port", "http"], "1 to 65535"),
        (["--remove", "a.test"], "No grant of host a.test"),
    ],
)
def test_a_mistyped_grant_is_explained_and_not_stored(world, words, message):
    done = world.taut("allow", *words)
    assert done.returncode == 2 and message in done.stderr
    assert not (world.tau_home / "taut/grants.json").exists() or words[0] == "--remove"


@pytest.mark.parametrize("flag", ["--allow-port={}", "--allow-host=127.0.0.1:{}"])
def test_a_database_on_the_hosts_localhost_answers_only_on_the_granted_port(world, flag):
    with greeter(("127.0.0.1", 0)) as database, greeter(("127.0.0.1", 0)) as other:
        script = f"{PING.format('', ('localhost', database[1]))}\n{PING.format('', other)}"
        done = world.taut("exec", flag.format(database[1]), "python", "-c", script)
    assert done.stdout == "b'pong'\n" and "ConnectionRefusedError" in done.stderr


def test_a_dev_server_outlives_its_command_and_the_users_browser_reaches_it(world):
    port, private, fetched = free_port(), free_port(), []

    def browse(_):
        with urllib.request.urlopen(f"http://localhost:{port}/README.md") as page:
            fetched.append(page.read())
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", private)):
            fetched.append("unpublished")

    serve = "python -m http.server {} >/dev/null 2>&1 &"
    fetch = "curl -s --retry 20 --retry-connrefused --retry-delay 1 localhost:{}/README.md"
    steps = [bash(serve.format(port) + serve.format(private))]
    steps += [bash(fetch.format(port)), bash(fetch.format(private)), browse]
    results = world.play(steps, "--publish-port", str(port)).results
    assert "# A project" in results[1] and "# A project" in results[2]
    assert fetched == [b"# A project\n"]


def test_a_published_port_follows_the_session_to_another_workspace(world, run_here):
    port = free_port()
    first = run_here(**{"network.publish": [port]})
    second = first.run.enter(world.write(world.home / "other/file", "").parent)
    first.run.leave_others(second)
    with second.jail.listen(port) as inside, socket.create_connection(("127.0.0.1", port)) as user:
        inside.settimeout(30)
        with inside.accept()[0] as server:
            server.sendall(b"second")
            assert user.recv(6) == b"second"
    first.run.close()
    socket.create_server(("127.0.0.1", port)).close()


def test_a_grant_that_cannot_work_stops_a_flag_but_not_a_standing_grant(world):
    with greeter(("127.0.0.1", 0)) as (_, taken):
        flagged = world.taut("exec", "--publish-port", str(taken), "true")
        world.taut("allow", "publish-port", str(taken))
        world.taut("allow", "socket", "ssh-agent")
        standing = world.taut("exec", "true")
    assert flagged.returncode == 2 and "Address already in use" in flagged.stderr
    assert standing.returncode == 0 and standing.stderr.count("Carrying on without") == 2


def test_a_named_socket_answers_only_when_granted(world):
    path = f"/tmp/taut-test-{os.urandom(4).hex()}"
    command = ["python", "-c", PING.format("s.AF_UNIX", path)]
    with greeter(path, socket.AF_UNIX):
        assert world.taut("exec", "--allow-socket", path, *command).stdout == "b'pong'\n"
        assert "FileNotFoundError" in world.taut("exec", *command).stderr
        (world.project / "db.sock").symlink_to(path)
        assert "can repoint" in world.taut("exec", "--allow-socket", "db.sock", "true").stderr
    os.unlink(path)


def test_git_pushes_over_ssh_and_signs_with_an_agent_whose_keys_stay_outside(world, web):
    remote = world.folder / "remote.git"
    with ssh_agent(world), ssh_server(world) as port:
        world.write(world.home / ".ssh/config", f"Host forge\n HostName docs.test\n Port {port}\n")
        world.sh(f"""git init -q --bare {remote}; git remote add origin forge:{remote}
            git config --global gpg.format ssh
            git config --global user.signingkey ~/.ssh/id.pub""")
        script = f"""git commit -qS --allow-empty -m Signed && git push -qu origin main
            ssh-add -D; cat ~/.ssh/id {world.home}/.ssh/id"""
        grants = ["--allow-socket=ssh-agent", f"--allow-host=docs.test:{port}"]
        done = world.taut("exec", *grants, "sh", "-c", script)
        assert "SSH SIGNATURE" in world.sh(f"git -C {remote} cat-file commit main || :"), done
        assert "PRIVATE KEY" not in done.stdout and "ED25519" in world.sh("ssh-add -l")
        assert world.taut("exec", "ssh-add", "-l").returncode == 2


def test_gpg_signs_a_commit_with_a_key_that_cannot_be_exported(world):
    world.sh("gpg --batch --passphrase '' --quick-generate-key 'Test <test@example.org>' ed25519")
    try:
        script = "git commit -qS --allow-empty -m Signed && git verify-commit HEAD && echo good"
        script += "; gpg --batch -a --export-secret-keys"
        done = world.taut("exec", "--allow-socket", "gpg-agent", "sh", "-c", script)
        assert done.stdout == "good\n", done.stderr
        assert world.sh("git log -1 --format=%G?") == "G\n"
        assert world.taut("exec", "git", "commit", "-S", "--allow-empty", "-mNo").returncode
    finally:
        world.sh("gpgconf --kill all")


def test_a_registrys_token_enters_the_jail_only_for_the_granted_registry(world, web):
    lend_programs(world, "npm")
    npmrc = f"registry=http://{web.host}/\n//{web.host}/:_authToken=npm-token-1234\n"
    world.write(world.home / ".npmrc", npmrc + "//other.test/:_authToken=not-this-one\n")
    netrc = "machine docs.test login me password pw\n"
    netrc += "machine other.test login me password not-this-one\n"
    world.write(world.home / ".netrc", netrc)
    script = f"cat ~/.npmrc ~/.netrc; curl -sn {web.url}; npm view --no-update-notifier private"
    closed = world.taut("exec", "--allow-host", web.host, "sh", "-c", script)
    assert "npm-token" not in closed.stdout
    assert {request.headers["Authorization"] for request in web.seen} == {None}
    grants = ["--allow-host", web.host, "--allow-registry-token", "docs.test"]
    assert "not-this-one" not in world.taut("exec", *grants, "sh", "-c", script).stdout
    sent = {request.headers["Authorization"] for request in web.seen}
    assert sent == {None, "Bearer npm-token-1234", f"Basic {b64encode(b'me:pw').decode()}"}


def test_gpu_devices_open_only_when_granted(world, run_here, monkeypatch):
    # Test machines have no GPU, so a terminal of the test's own stands in for its device node.
    ours, theirs = os.openpty()
    device = world.folder / "nvidia0"
    device.symlink_to(os.ttyname(theirs))
    monkeypatch.setattr(access, "GPU_DEVICES", (f"{world.folder}/nvidia*",))
    jail = run_here(**{"access.gpu": True}).jail
    assert jail.run(["sh", "-c", f"printf frame > {device}"]).returncode == 0
    assert os.read(ours, 5) == b"frame"
    assert run_here().jail.run(["test", "-e", device]).returncode == 1
    os.close(ours)
    os.close(theirs)


def test_a_proxy_that_dies_mid_command_is_reported_and_replaced(run_here):
    with socket.create_server(("127.0.0.1", 0)) as silent, web_server() as web:
        enclosure = run_here(**{"network.allow": ["127.0.0.1:*"]})
        curl = ["curl", "-sp", "--noproxy", ""]
        first, second = Call("1", "bash", {}), Call("2", "bash", {})
        with enclosure.running(first) as jail:
            process = jail.spawn([*curl, f"http://127.0.0.1:{silent.getsockname()[1]}"])
            with silent.accept()[0]:
                enclosure.part(NetworkPart).server.listener.shutdown(socket.SHUT_RDWR)
                assert process.wait() != 0
            process.close()
            assert jail.run([*curl, f"http://127.0.0.1:{web.port}/hello"]).returncode == 7
        with enclosure.running(second) as jail:
            assert b"hello" in jail.run([*curl, f"http://127.0.0.1:{web.port}/hello"]).stdout
    assert "proxy stopped" in first.notes[-1] and not second.notes


def test_a_crash_in_the_proxy_closes_the_connection_and_is_recorded(world, run_here, monkeypatch):
    monkeypatch.setattr("taut.egress.proxy.dial", lambda *_: 1 / 0)
    with web_server() as web:
        enclosure, call = run_here(**{"network.allow": ["127.0.0.1:*"]}), Call("1", "bash", {})
        with enclosure.running(call) as jail:
            assert jail.run(["curl", "--noproxy", "", f"http://127.0.0.1:{web.port}/"]).returncode
    assert "ZeroDivisionError" in call.notes[0]
    assert [line["call"] for line in world.record() if line["kind"] == "fault"] == ["1"]


def test_the_cache_can_be_located_and_cleared_without_following_its_links(world):
    kept = world.write(world.home / "papers/thesis.txt", "mine")
    script = f"""cd ~/.cache; mkdir -p a/b; echo x > a/b/c
        ln -s {kept.parent} a/l; ln -s {kept.parent} l; chmod 0 a/b a"""
    assert world.taut("exec", "sh", "-c", script).returncode == 0
    cache = Path(world.taut("cache").stdout.strip())
    assert (cache / "l").is_symlink() and world.taut("cache", "--all").stdout.strip() == str(cache)
    assert world.taut("cache", "clear").returncode == 0
    assert not list(cache.glob("*/*")) and not (cache / "l").is_symlink()
    assert kept.read_text() == "mine"
