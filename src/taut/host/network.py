"""The egress layer: the jail has no route, and a proxy outside serves the granted hosts."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from taut.egress.server import Server
from taut.host.network_grants import REFUSE, HostGrants
from taut.host.part import Call, Part

if TYPE_CHECKING:
    import socket

    from tau_coding.extensions.api import ExtensionAPI

    from taut.host.enclosure import Enclosure
    from taut.jail.jail import Jail
    from taut.jail.view import View

# On the jail's own loopback. Above the ephemeral range, and no well-known server's port.
PROXY_PORT = 61080
_OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8"


class NetworkPart(Part):
    def __init__(self, enclosure: Enclosure) -> None:
        super().__init__(enclosure)
        self.grants = HostGrants(enclosure)
        self.server: Server | None = None

    def shape(self, view: View) -> None:
        url = f"http://127.0.0.1:{PROXY_PORT}"
        for name, value in ("http_proxy", url), ("https_proxy", url), ("no_proxy", _OWN_LOOPBACK):
            view.env[name] = view.env[name.upper()] = value
        # Without it, Node's own fetch ignores the variables above.
        view.env["NODE_USE_ENV_PROXY"] = "1"

    def jail_started(self, jail: Jail) -> None:
        self.server = Server(jail.listen(PROXY_PORT), self._serve)

    def jail_stopped(self) -> None:
        server, self.server = self.server, None
        if server:
            server.close()
        for answer in self.grants.open_questions().values():
            answer.cancel()

    def setup(self, api: ExtensionAPI) -> None:
        api.add_prompt_guideline(
            "Your localhost is not the user's. Their command /taut publish-port PORT exposes your"
            " server to them, and /taut allow-port PORT exposes theirs to you."
        )

    def turn_started(self) -> None:
        self.grants.forget_refusals()

    def before_call(self, call: Call) -> None:
        self.grants.call = call
        if call.origin == "terminal":
            self.grants.forget_refusals()
        if self.server and not self.server.alive and self.enclosure.jail:
            self.jail_started(self.enclosure.jail)

    def after_call(self, call: Call) -> None:
        if self.grants.call is call:
            self.grants.call = None
        call.notes += self.grants.take_notes()
        if self.server and not self.server.alive:
            call.notes.append(
                "taut's proxy stopped, so this command lost the network. The next one has it again."
            )

    async def settle(self, call: Call) -> None:
        """A client may time out while its dialog is open. The model waits for the answer."""
        import asyncio

        for rule, answer in self.grants.open_questions().items():
            await asyncio.wait([asyncio.wrap_future(answer)])
            if not answer.cancelled() and answer.result() != REFUSE:
                call.notes.append(f"The user allowed {rule} after this call ended. Try again.")
            else:
                call.notes.append(f"The user did not allow {rule}. Carry on without it.")

    def status(self) -> list[str]:
        return [f"hosts: {', '.join(map(str, self.grants.rules)) or 'none'}"]

    def _serve(self, client: socket.socket) -> None:
        # Most runs never connect, and h11 takes a fifth of `taut exec`'s start to import.
        from taut.egress.proxy import Proxy

        try:
            # A connection that breaks is no fault of the proxy's.
            with self.enclosure.recording_faults(self.grants.call), suppress(OSError):
                Proxy(self.grants, environ=self.enclosure.run.environ).serve(client)
        except Exception as error:
            self.grants.note(f"taut's proxy failed, and closed a connection: {error!r}.")
