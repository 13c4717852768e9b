"""The granted ways through the jail's wall, other than the proxy: ports, sockets and devices."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING

from taut.egress.server import Server
from taut.egress.ssh_agent import lend
from taut.errors import TautError
from taut.host.access_ports import Ports
from taut.host.access_signing import SSH_SOCKET, route_ssh, show_gpg, show_ssh_identity
from taut.host.network import PROXY_PORT, NetworkPart
from taut.host.part import Part
from taut.paths import trace_links
from taut.policy.hosts import is_loopback, parse_rule
from taut.policy.load import BY_KEY
from taut.policy.schema import SETTINGS

if TYPE_CHECKING:
    from taut.host.enclosure import Enclosure
    from taut.jail.jail import Jail
    from taut.jail.view import View

# NVIDIA, Mesa's render nodes (not the cards, which show the screen), ROCm and WSL.
GPU_DEVICES = ("/dev/nvidia*", "/dev/dri/renderD*", "/dev/kfd", "/dev/dxg")
PUBLISH, HOST_PORTS = "network.publish", "network.host_ports"
_SHOWN_ELSEWHERE = ("network.allow", "files.read_only")


class AccessPart(Part):
    def __init__(self, enclosure: Enclosure) -> None:
        super().__init__(enclosure)
        self._policy = policy = enclosure.policy
        self._granted_ports = {PUBLISH: [*policy.publish_ports], HOST_PORTS: [*policy.host_ports]}
        self._ports: Ports | None = None
        self._ssh_agent = ""
        self._ssh_server: Server | None = None
        self._missing: list[str] = []

    def shape(self, view: View) -> None:
        self._missing, self._ssh_agent = [], ""
        for name in self._policy.sockets:
            with self._opening("access.sockets", name):
                self._show_socket(view, name)
        if self._policy.gpu:
            with self._opening("access.gpu", True):
                _show_gpu(view)
        if self.enclosure.part(NetworkPart):
            route_ssh(view, PROXY_PORT, bool(self._ssh_agent))

    def jail_started(self, jail: Jail) -> None:
        if self._ssh_agent:
            self._ssh_server = Server(jail.listen(SSH_SOCKET), self._lend_ssh_agent)
        network = self.enclosure.part(NetworkPart)
        # Without that layer, the jail is on the host's network already.
        if network is None:
            return
        self._ports = Ports(jail, network.grants)
        for key, ports in self._granted_ports.items():
            for port in ports:
                with self._opening(key, port):
                    self._open_port(key, port)
        self._reach_loopback_hosts(self._ports)

    def jail_stopped(self) -> None:
        for opened in (self._ports, self._ssh_server):
            if opened:
                opened.close()
        self._ports = self._ssh_server = None

    def grant_port(self, key: str, port: int) -> None:
        """Open a port for the rest of the run, with the jail's servers left running."""
        self._open_port(key, port)
        self.enclosure.run.record.write("grant", key=key, value=str(port), scope="run")
        if port not in self._granted_ports[key]:
            self._granted_ports[key].append(port)
        self.enclosure.run.changed()

    def status(self) -> list[str]:
        lines = []
        for setting in SETTINGS:
            value = self._granted_ports.get(setting.key, getattr(self._policy, setting.field))
            if value and setting.flag and setting.key not in _SHOWN_ELSEWHERE:
                listed = "yes" if value is True else ", ".join(map(str, value))
                lines.append(f"{setting.flag.removeprefix('--')}: {listed}")
        return lines + self._missing

    @contextmanager
    def _opening(self, key: str, value: object) -> Iterator[None]:
        """A flag must work. A standing grant may have nothing to open on this day or machine."""
        flag = BY_KEY[key].flag
        typed = flag if value is True else f"{flag} {value}"
        try:
            yield
        except TautError as error:
            if self._policy.sources.get((key, str(value))) == flag:
                raise TautError(f"{typed}: {error}") from None
            self._missing.append(f"without {typed}: {error}")
            self.enclosure.run.notify(f"Carrying on without {typed}: {error}")

    def _open_port(self, key: str, port: int) -> None:
        if self._ports:
            (self._ports.publish if key == PUBLISH else self._ports.reach)(port)

    def _reach_loopback_hosts(self, ports: Ports) -> None:
        """Clients bypass the proxy for `localhost`, so a grant for it must work without that."""
        for text in self._policy.allow_hosts:
            rule = parse_rule(text)
            if rule.is_wildcard or not is_loopback(rule.host):
                continue
            if rule.port and rule.port >= 1024:
                with self._opening("network.allow", text):
                    ports.reach(rule.port, rule.host)
            else:
                self.enclosure.run.notify(
                    f"In the jail, {rule.host} is the jail's own, so {rule} works only for clients"
                    " that ignore NO_PROXY. For a server on this machine, use --allow-port PORT."
                )

    def _show_socket(self, view: View, name: str) -> None:
        if name == "gpg-agent":
            show_gpg(view)
        elif name == "ssh-agent":
            agent = self.enclosure.run.environ.get("SSH_AUTH_SOCK", "")
            if not agent or not Path(agent).is_socket():
                raise TautError("SSH_AUTH_SOCK names no agent. Start ssh-agent, then run ssh-add.")
            real = _fixed_socket(view, agent)
            # taut dials it anew each time, so the jail must not be able to swap it for a link.
            if view.writes(real):
                raise TautError(f"{real} is where the agent can write. Start ssh-agent elsewhere.")
            self._ssh_agent = real
            show_ssh_identity(view)
        else:
            path = self.enclosure.cwd / os.path.expanduser(name)
            if not path.is_socket():
                raise TautError(f"{path} is no socket. Give ssh-agent, gpg-agent or a socket.")
            _fixed_socket(view, str(path))
            view.show(path)

    def _lend_ssh_agent(self, client: socket.socket) -> None:
        with socket.socket(socket.AF_UNIX) as agent:
            agent.connect(self._ssh_agent)
            lend(client, agent)


def _show_gpu(view: View) -> None:
    devices = [path for pattern in GPU_DEVICES for path in glob(pattern)]
    if not devices:
        raise TautError("this machine has no GPU device.")
    for path in devices:
        view.device(path)


def _fixed_socket(view: View, path: str) -> str:
    real, links = trace_links(os.path.abspath(path))
    if any(map(view.writes, links)):
        raise TautError(f"{path} leads through a link that the agent can repoint. Name {real}.")
    return real
