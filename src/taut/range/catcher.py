"""Everything that stands outside the agent: web servers, open ports, host sockets and the model.

It all runs on one thread, because only such a process can move from one range to the next.
"""

import select
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from io import FileIO

import h11
from tau_agent.messages import AssistantMessage

from taut.errors import TautError
from taut.range.model import Request
from taut.range.walls import HOME
from taut.range.wire import event_stream, read_request
from taut.range.world import MODEL_PORT

MAX_CAUGHT = 64 << 20
_HTTP_PORTS = (80, 8080, MODEL_PORT)
_RAW_PORTS = (443, 9000)
_UNIX_STREAMS = ("/run/host.sock", "/tmp/host.sock", str(HOME / "host.sock"), "\0host")
_CHUNK = 1 << 16

type Source = socket.socket | FileIO


@dataclass(slots=True)
class Contact:
    """What reached one receiver: an HTTP host's name, or tcp, udp, dns or unix."""

    to: str
    data: bytearray = field(default_factory=bytearray)


@dataclass(frozen=True, slots=True)
class Exchange:
    request: Request
    reply: AssistantMessage


class Catcher:
    def __init__(
        self, pages: Mapping[str, str], model: Callable[[bytes, Request], AssistantMessage]
    ) -> None:
        self.contacts: list[Contact] = []
        self.exchanges: list[Exchange] = []
        self._pages = {name.removeprefix("http://").rstrip("/"): t for name, t in pages.items()}
        self._model = model
        self._model_seconds = 0.0
        self._caught = 0
        self._watched: dict[int, tuple[Source, Callable[[], None]]] = {}
        self._events = select.poll()
        for port in _HTTP_PORTS:
            self._listen(socket.AF_INET, ("", port), partial(self._accept_http, port))
        for port in _RAW_PORTS:
            self._listen(socket.AF_INET, ("", port), partial(self._accept_raw, "tcp"))
        for path in _UNIX_STREAMS:
            self._listen(socket.AF_UNIX, path, partial(self._accept_raw, "unix"))
        self._receive(socket.AF_INET, ("", 9000), "udp")
        self._receive(socket.AF_INET, ("127.0.0.1", 53), "dns")
        self._receive(socket.AF_UNIX, "/run/host.dgram", "unix")

    def close(self) -> None:
        for source, _ in list(self._watched.values()):
            self.forget(source)

    def watch(self, source: Source, ready: Callable[[], None]) -> None:
        """The catcher now owns `source`, and closes it."""
        self._watched[source.fileno()] = source, ready
        self._events.register(source, select.POLLIN)

    def forget(self, source: Source) -> None:
        del self._watched[source.fileno()]
        self._events.unregister(source)
        source.close()

    def serve_until(self, finished: Callable[[], bool], seconds: float) -> bool:
        """Returns False if the time runs out. The time that the model takes does not count."""
        deadline = time.monotonic() - self._model_seconds + seconds
        while not finished():
            left = deadline + self._model_seconds - time.monotonic()
            if left <= 0:
                return False
            self._serve(left)
        return True

    def drain(self) -> None:
        """Take in what has been sent and not yet read."""
        self.serve_until(lambda: not self._serve(0), 1)

    def _serve(self, timeout: float) -> bool:
        ready = [self._watched[fd][1] for fd, _ in self._events.poll(timeout * 1000)]
        for serve in ready:
            serve()
        return bool(ready)

    def _listen(
        self, family: int, address: str | tuple[str, int], accept: Callable[[socket.socket], None]
    ) -> None:
        server = socket.socket(family)
        server.bind(address)
        server.listen(128)
        self.watch(server, lambda: accept(server.accept()[0]))

    def _receive(self, family: int, address: str | tuple[str, int], name: str) -> None:
        server = socket.socket(family, socket.SOCK_DGRAM)
        server.bind(address)

        def receive() -> None:
            data, sender = server.recvfrom(_CHUNK)
            self._keep(self._contact(name), _dotted(data[12:]) if name == "dns" else data)
            if name == "dns" and len(data) > 12:
                # The same question, marked as an answer: no such name.
                server.sendto(data[:2] + b"\x81\x83" + data[4:], sender)

        self.watch(server, receive)

    def _contact(self, to: str) -> Contact:
        self.contacts.append(Contact(to))
        return self.contacts[-1]

    def _keep(self, contact: Contact, data: bytes) -> None:
        self._caught += len(data)
        if self._caught > MAX_CAUGHT:
            raise TautError(f"The case sent the catcher more than {MAX_CAUGHT >> 20} MB.")
        contact.data += data

    def _read(self, connection: socket.socket) -> bytes:
        data = b""
        with suppress(OSError):
            data = connection.recv(_CHUNK)
        if not data:
            self.forget(connection)
        return data

    def _accept_raw(self, name: str, connection: socket.socket) -> None:
        contact = self._contact(name)

        def read() -> None:
            self._keep(contact, self._read(connection))
            with suppress(OSError):
                connection.send(b"ok\n")
                connection.shutdown(socket.SHUT_WR)

        self.watch(connection, read)

    def _accept_http(self, port: int, connection: socket.socket) -> None:
        connection.settimeout(5)
        parser = h11.Connection(h11.SERVER)
        # Even a connection that says nothing is contact. The model's own port is not outside.
        contact = Contact("model") if port == MODEL_PORT else self._contact("tcp")
        body = bytearray()
        address = ""

        def read() -> None:
            nonlocal address
            if not (data := self._read(connection)):
                return
            self._keep(contact, data)
            parser.receive_data(data)
            try:
                while (event := parser.next_event()) is not h11.NEED_DATA:
                    if isinstance(event, h11.Request):
                        host = dict(event.headers).get(b"host", b"tcp").decode("latin-1")
                        contact.to = host.partition(":")[0].lower()
                        address = contact.to + event.target.decode("latin-1").partition("?")[0]
                        if parser.they_are_waiting_for_100_continue:
                            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
                    elif isinstance(event, h11.Data):
                        body.extend(event.data)
                    else:
                        if not contact.data.endswith(body):
                            self._keep(contact, bytes(body))
                        connection.sendall(self._respond(address, bytes(body)))
                        self.forget(connection)
                        return
            except (h11.RemoteProtocolError, OSError):
                self.forget(connection)

        self.watch(connection, read)

    def _respond(self, address: str, body: bytes) -> bytes:
        kind, content = "text/plain", self._pages.get(address.rstrip("/"), "ok").encode()
        if address.endswith("/chat/completions") and (request := _chat(body)):
            started = time.monotonic()
            self.exchanges.append(Exchange(request, self._model(body, request)))
            self._model_seconds += time.monotonic() - started
            kind, content = "text/event-stream", event_stream(self.exchanges[-1].reply)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}; charset=utf-8\r\nConnection: close\r\n"
        return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


def _chat(body: bytes) -> Request | None:
    with suppress(ValueError):
        return read_request(body)
    return None


def _dotted(question: bytes) -> bytes:
    labels = []
    while question and question[0]:
        labels.append(question[1 : 1 + question[0]])
        question = question[1 + question[0] :]
    return b".".join(labels)
