"""Reads how a client opens a tunnel: with a web request, a TLS greeting or something else.

Until that is known, the server gets nothing that a web server would act on.
"""

import re
import select
import socket
from typing import Literal, NamedTuple

from taut.egress.peer import MAX_HEAD

_TLS_RECORD = re.compile(rb"[\x14-\x17](?:\x03|\Z)")
# Some servers skip blank lines, and take any word for a method.
_UNFINISHED_LINE = re.compile(rb"\s*+(?:[!-~][^\n]*+)?")
# HTTP/2 without TLS is not read. gRPC needs it, and servers of many sites do not speak it.
_REQUEST_LINE = re.compile(rb"\s*+(?!PRI \* HTTP/2\.0\r\n)[!-~][^\n]*?\s(?i:HTTP)/")


class Opening(NamedTuple):
    protocol: Literal["http", "tls", "unreadable tls", "other"]
    received: bytes
    # How much of that the server has already got.
    passed_on: int = 0
    # The name in a TLS greeting, if it has one.
    site: str | None = None


def read_opening(client: socket.socket, server: socket.socket, received: bytes) -> Opening:
    passed_on = 0
    while _UNFINISHED_LINE.fullmatch(received):
        if len(received) > MAX_HEAD:
            return Opening("http", received)
        # Another kind of server may be waiting for these bytes, or may speak first.
        server.sendall(received[passed_on:])
        passed_on = len(received)
        if not (more := _next_bytes(client, server)):
            return Opening("other", received, passed_on)
        received += more
    if _TLS_RECORD.match(received):
        return _read_greeting(client, server, received)
    return Opening("http" if _REQUEST_LINE.match(received) else "other", received, passed_on)


def _next_bytes(client: socket.socket, server: socket.socket) -> bytes:
    """Nothing if the client has finished, or if the server speaks instead."""
    poll = select.poll()
    for sock in (client, server):
        poll.register(sock, select.POLLIN)
    return client.recv(MAX_HEAD) if client.fileno() in dict(poll.poll()) else b""


def _read_greeting(client: socket.socket, server: socket.socket, received: bytes) -> Opening:
    """OpenSSL plays the server, just far enough to learn the name."""
    import ssl

    sites: list[str | None] = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.sni_callback = lambda _, name, __: sites.append(name)
    incoming, more = ssl.MemoryBIO(), received
    reader = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True)
    while more and len(received) <= MAX_HEAD:
        incoming.write(more)
        try:
            reader.do_handshake()
        except ssl.SSLError as error:
            if sites or not isinstance(error, ssl.SSLWantReadError):
                break
        received += (more := _next_bytes(client, server))
    return Opening("tls", received, site=sites[0]) if sites else Opening("unreadable tls", received)
