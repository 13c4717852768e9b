"""A world whose `*.test` names lead to the test's own servers, with no look-up in DNS."""

import os
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager

from support.world import BIN

from taut.egress.server import Server

RESOLVER = """
import socket
from pathlib import Path
from taut.egress import addresses

addresses.HOSTS_FILE = Path(__file__).with_name("hosts")
numeric = socket.getaddrinfo

def resolve(host, port, family=0, type=0, proto=0, flags=0):
    with Path(__file__).with_name("resolved").open("a") as log:
        print(host, file=log)
    host = "127.0.0.1" if str(host).endswith(".test") else host
    return numeric(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

socket.getaddrinfo = resolve
"""


def inject_resolver(world):
    """docs.test and other.test are in the hosts file; other `*.test` names come as if from DNS."""
    folder = world.folder / "resolver"
    world.write(folder / "sitecustomize.py", RESOLVER)
    world.write(folder / "hosts", "127.0.0.1 docs.test other.test\n")
    world.env["PYTHONPATH"] = str(folder)
    return world.write(folder / "resolved", "")


def lend_programs(world, *names):
    """Put on the world's PATH programs that may be installed outside the system's folders."""
    for name in names:
        path = shutil.which(name, path=f"{BIN}:{os.environ['PATH']}")
        assert path, f"{name} is not installed"
        if os.path.dirname(path) not in world.env["PATH"].split(":"):
            world.env["PATH"] += f":{os.path.dirname(path)}"
    for variable, folder in ("RUSTUP_HOME", "~/.rustup"), ("PYENV_ROOT", "~/.pyenv"):
        world.env[variable] = os.environ.get(variable) or os.path.expanduser(folder)


def company_tls(world):
    """A server context for docs.test, signed by a CA that is kept in the user's hidden home."""
    folder = world.home / "certs"
    folder.mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    world.sh(
        f"""{new} -subj /CN=Company -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign
        {new} -subj /CN=docs.test -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
            -addext subjectAltName=DNS:docs.test -addext basicConstraints=CA:FALSE""",
        cwd=folder,
    )
    for name in ("SSL_CERT_FILE", "PIP_CERT", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"):
        world.env[name] = str(folder / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context


@contextmanager
def greeter(address, family=socket.AF_INET):
    """Answers `ping` with `pong`. Yields its address."""
    listener = socket.create_server(address, family=family)
    server = Server(listener, lambda peer: peer.sendall(peer.recv(4).replace(b"ping", b"pong")))
    try:
        yield listener.getsockname()
    finally:
        server.close()


@contextmanager
def ssh_agent(world):
    """The user's agent, holding a key from ~/.ssh."""
    path = world.env["SSH_AUTH_SOCK"] = f"/tmp/taut-test-{os.urandom(4).hex()}"
    with subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            world.sh(
                "mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id; ssh-add -q ~/.ssh/id"
            )
            yield
        finally:
            agent.terminate()


@contextmanager
def ssh_server(world):
    """A real sshd that the world knows, which takes its key and runs git. Yields its port."""
    folder = world.folder
    world.sh(f"ssh-keygen -qt ed25519 -N '' -f '{folder}/host_key'")
    settings = f"""HostKey "{folder}/host_key"
        AuthorizedKeysFile "{world.home}/.ssh/id.pub"
        StrictModes no
        PermitUserRC no
        AuthenticationMethods publickey
        ForceCommand git-shell -c "$SSH_ORIGINAL_COMMAND"
        SetEnv HOME="{world.home}"
        """
    command = ["/usr/sbin/sshd", "-ie", "-f", world.write(folder / "sshd_config", settings)]
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    server = Server(listener, lambda peer: subprocess.run(command, stdin=peer, stdout=peer))
    key = (folder / "host_key.pub").read_text()
    world.write(world.home / ".ssh/known_hosts", f"[docs.test]:{port} {key}")
    try:
        yield port
    finally:
        server.close()
