"""Reads and writes HTTP on one socket."""

import socket
from http import HTTPStatus
from typing import cast

import h11

from taut.egress.server import new_buffer

MAX_HEAD = 64 * 1024
# h11 copies what it reads, and larger copies each cost fresh pages.
_READ = 64 * 1024


class Peer:
    """One side of an HTTP conversation."""

    def __init__(
        self, sock: socket.socket, role: type[h11.CLIENT] | type[h11.SERVER], early: bytes = b""
    ) -> None:
        self.sock = sock
        self.http = h11.Connection(role, MAX_HEAD)
        if early:
            self.http.receive_data(early)

    def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self.sock.recv(_READ))
        return event

    def send(self, *events: h11.Event) -> None:
        for event in events:
            for data in self.http.send_with_data_passthrough(event) or ():
                self.sock.sendall(data)

    def response(self) -> h11.Response | h11.InformationalResponse:
        """The final one, or the one that switches to another protocol."""
        while isinstance(event := self.receive(), h11.InformationalResponse):
            if event.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
                return event
        if not isinstance(event, h11.Response):
            raise ConnectionError("it closed the connection without an answer")
        return event

    @property
    def unread(self) -> bytes:
        """What came after the last message."""
        return self.http.trailing_data[0]

    def pass_body(self, other: "Peer") -> None:
        while isinstance(event := self.receive(), h11.Data):
            other.send(event)
        other.send(h11.EndOfMessage())

    def pass_last_body(self, other: "Peer", size: int) -> None:
        """A body of known size that ends this conversation needs no parsing, nor h11's copies."""
        # An answer to HEAD, or a 304, states a size and has no body.
        if isinstance(first := self.receive(), h11.Data):
            other.send(first)
            size -= len(first.data)
            buffer = new_buffer()
            while size and (got := self.sock.recv_into(buffer[:size])):
                other.send(h11.Data(cast(bytes, buffer[:got])))
                size -= got
        other.send(h11.EndOfMessage())
