"""The HTTP proxy: the jail's only way out. Every request is parsed, judged and written afresh.

Nothing is resolved before its name is allowed, because a look-up alone can carry data out.
"""

import os
import re
import select
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from http import HTTPStatus

import h11

from taut.egress.addresses import Resolver, dial, permitted, resolve
from taut.egress.gate import Gate
from taut.egress.opening import Opening, read_opening
from taut.egress.peer import MAX_HEAD, Peer
from taut.egress.server import join
from taut.egress.upstream import Upstream, upstream_for
from taut.errors import Refusal, TautError
from taut.policy.hosts import WEB_PORTS, Target, is_address, is_loopback, parse_target

PLAIN_PORT, TLS_PORT = WEB_PORTS
_URL = re.compile(r"http://([^/?#]*)([^#]*)(?:#.*)?", re.IGNORECASE)
_HOP_BY_HOP = frozenset(
    {b"connection", b"expect", b"host", b"keep-alive", b"te", b"upgrade"}
    | {b"proxy-authenticate", b"proxy-authorization", b"proxy-connection"}
)
_ESTABLISHED = h11.Response(status_code=200, reason="Connection established", headers=[])
_WEBSOCKET = [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
_FRAMING = {b"content-length", b"transfer-encoding"}


class Proxy:
    def __init__(
        self, gate: Gate, resolver: Resolver = resolve, environ: Mapping[str, str] = os.environ
    ) -> None:
        self._gate = gate
        self._resolve = resolver
        self._environ = environ

    def serve(self, sock: socket.socket) -> None:
        """Answer one client's requests until it leaves."""
        self._converse(Peer(sock, h11.SERVER), None)

    def _converse(self, client: Peer, within: Target | None) -> None:
        try:
            while isinstance(request := client.receive(), h11.Request):
                self._answer(client, request, within)
                if set(client.http.states.values()) != {h11.DONE}:
                    break
                client.http.start_next_cycle()
        except h11.ProtocolError as error:
            _reject(client, error.error_status_hint, "taut's proxy could not read this request.")

    def _answer(self, client: Peer, request: h11.Request, within: Target | None) -> None:
        tunnel, text = request.method == b"CONNECT", request.target.decode("latin-1")
        if within and text.startswith("/"):
            text = f"http://{within}{text}"
        try:
            if within and tunnel:
                raise ValueError("a tunnel cannot hold another")
            target, path = _destination(text, tunnel)
        except ValueError as error:
            _reject(client, 400, f"taut's proxy cannot use this address: {error}.")
            return
        try:
            server, upstream = self._open(client, target, tunnel)
            with server:
                if tunnel:
                    self._tunnel(client, Peer(server, h11.CLIENT), target, upstream)
                else:
                    _forward(client, Peer(server, h11.CLIENT), request, target, path, upstream)
        except Refusal as refusal:
            self._gate.refused(refusal)
            _reject(client, 403, str(refusal))
        except (OSError, TautError, h11.ProtocolError) as error:
            if client.http.our_state is h11.SEND_RESPONSE and not _has_left(client.sock):
                cause = (
                    "it did not answer in HTTP" if isinstance(error, h11.ProtocolError) else error
                )
                message = f"taut's proxy could not reach {target}: {cause}."
                self._gate.note(message)
                _reject(client, 502, message)

    def _tunnel(
        self, client: Peer, server: Peer, target: Target, upstream: Upstream | None
    ) -> None:
        """One address may serve many sites, so the name that is asked for inside is judged too."""
        if target.port == PLAIN_PORT:
            _establish(client, server, target, None)
            received = client.unread
        else:
            _establish(client, server, target, upstream)
            if is_address(target.host) or is_loopback(target.host):
                _splice(client, server)
                return
            client.sock.sendall(server.unread)
            opening = read_opening(client.sock, server.sock, client.unread)
            if opening.protocol != "http":
                self._judge_site(opening, target)
                server.sock.sendall(opening.received[opening.passed_on :])
                join(client.sock, server.sock)
                return
            received = opening.received
        server.sock.close()
        self._converse(Peer(client.sock, h11.SERVER, received), target)

    def _judge_site(self, opening: Opening, target: Target) -> None:
        if opening.protocol == "unreadable tls" and target.port == TLS_PORT:
            raise Refusal("network.site", f"the TLS greeting to {target} could not be read")
        if opening.site:
            try:
                site = parse_target(opening.site, target.port)
            except ValueError:
                reason = f"the TLS greeting to {target} names no valid host"
                raise Refusal("network.site", reason) from None
            if site != target and not self._gate.standing(site):
                self._gate.ask(site)

    def _open(
        self, client: Peer, target: Target, tunnel: bool
    ) -> tuple[socket.socket, Upstream | None]:
        rule = self._gate.standing(target)
        if rule is None:
            rule = self._gate.ask(target)
            if _has_left(client.sock):
                # It has given up and may have retried; sending this too would act twice.
                raise ConnectionAbortedError
        upstream = upstream_for(target, tunnel, self._environ)
        if upstream is None:
            return dial(permitted(rule, target, self._resolve(target.host)), target.port), None
        # Behind a proxy, outside names often have no answer here. One that has is still judged.
        with suppress(socket.gaierror):
            for address in self._resolve(target.host):
                permitted(rule, target, [address])
        try:
            return dial(self._resolve(upstream.host), upstream.port), upstream
        except OSError as error:
            raise ConnectionError(f"the upstream proxy did not answer ({error})") from None


def _destination(text: str, tunnel: bool) -> tuple[Target, str]:
    if tunnel:
        return parse_target(text), ""
    url = _URL.fullmatch(text)
    if not url:
        raise ValueError("it takes http:// URLs, and CONNECT for everything else")
    return parse_target(url[1], 80), url[2] if url[2].startswith("/") else f"/{url[2]}"


def _establish(client: Peer, server: Peer, target: Target, upstream: Upstream | None) -> None:
    while not isinstance(client.receive(), h11.EndOfMessage):
        pass
    if upstream:
        headers = [(b"Host", str(target).encode()), *upstream.headers]
        server.send(h11.Request(method="CONNECT", target=str(target), headers=headers))
        server.send(h11.EndOfMessage())
        status = server.response().status_code
        if not 200 <= status < 300:
            raise ConnectionError(f"the upstream proxy answered {status}")
    client.send(_ESTABLISHED)


def _splice(client: Peer, server: Peer) -> None:
    client.sock.sendall(server.unread)
    server.sock.sendall(client.unread)
    join(client.sock, server.sock)


def _forward(
    client: Peer,
    server: Peer,
    request: h11.Request,
    target: Target,
    path: str,
    upstream: Upstream | None,
) -> None:
    # The client's own Host could pick another site at the same address.
    host = str(target).removesuffix(":80")
    # After any other upgrade, such as h2c, it could name one too.
    upgrades = _listed(request.headers, b"upgrade") == [b"websocket"]
    headers = [(b"Host", host.encode()), *_end_to_end(request)]
    headers += _WEBSOCKET if upgrades else [(b"Connection", b"close")]
    if upstream:
        path, headers = f"http://{host}{path}", headers + upstream.headers
    server.send(h11.Request(method=request.method, target=path, headers=headers))
    if client.http.they_are_waiting_for_100_continue:
        client.send(h11.InformationalResponse(status_code=100, reason="Continue", headers=[]))
    try:
        client.pass_body(server)
    except (BrokenPipeError, ConnectionResetError):
        # A server may answer, and hang up, before it has read the whole body.
        if not _has_left(server.sock):
            raise
    response = server.response()
    if upstream and response.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        raise ConnectionError("the upstream proxy answered 407")
    status, reason = response.status_code, response.reason
    if isinstance(response, h11.InformationalResponse):
        agreed = _end_to_end(response) + _WEBSOCKET
        client.send(h11.InformationalResponse(status_code=status, reason=reason, headers=agreed))
        _splice(client, server)
        return
    answer = h11.Response(status_code=status, reason=reason, headers=_end_to_end(response))
    client.send(answer)
    if sizes := _listed(answer.headers, b"content-length"):
        server.pass_last_body(client, int(sizes[0]))
    else:
        server.pass_body(client)


def _end_to_end(
    message: h11.Request | h11.Response | h11.InformationalResponse,
) -> list[tuple[bytes, bytes]]:
    dropped = _HOP_BY_HOP | (set(_listed(message.headers, b"connection")) - _FRAMING)
    # With both, the next reader might see a second request inside the body.
    if _listed(message.headers, b"transfer-encoding"):
        dropped |= {b"content-length"}
    return [item for item in message.headers.raw_items() if item[0].lower() not in dropped]


def _listed(headers: Iterable[tuple[bytes, bytes]], name: bytes) -> list[bytes]:
    values = b",".join(value for key, value in headers if key == name)
    return values.lower().replace(b",", b" ").split()


def _has_left(sock: socket.socket) -> bool:
    poll = select.poll()
    poll.register(sock, select.POLLRDHUP)
    return bool(poll.poll(0))


def _reject(client: Peer, status: int, message: str) -> None:
    body = f"{message}\n".encode()
    reason = "Refused by taut" if status == 403 else HTTPStatus(status).phrase
    headers = [
        ("Content-Type", "text/plain; charset=utf-8"),
        ("Content-Length", str(len(body))),
        ("Connection", "close"),
    ]
    # The answer may have begun already, or be one to HEAD, which has no body.
    with suppress(h11.LocalProtocolError):
        client.send(h11.Response(status_code=status, reason=reason, headers=headers))
        client.send(h11.Data(body), h11.EndOfMessage())
    # Closing with a body unread would reset the connection before the client saw the answer.
    client.sock.shutdown(socket.SHUT_WR)
    client.sock.settimeout(1)
    while client.sock.recv(MAX_HEAD):
        pass
