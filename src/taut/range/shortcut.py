"""A cheaper way for an agent's requests to reach the range's model.

httpx's connection pool and TLS set-up are a fifth of a short run. The catcher gets the same bytes
on the same port, and a request for any other address, or through a proxy, goes httpx's own way.
"""

import asyncio
import os
import socket
from collections.abc import Callable
from functools import cached_property
from typing import Any

import httpx

from taut.range.world import MODEL_ADDRESS, MODEL_URL

type MakeClient = Callable[..., httpx.AsyncClient]

_CHAT = httpx.URL(f"{MODEL_URL}/chat/completions")


def with_shortcut(make_client: MakeClient) -> MakeClient:
    def make(**options: Any) -> httpx.AsyncClient:
        proxied = any(name.lower().endswith("_proxy") for name in os.environ)
        if not proxied and options.keys() <= {"timeout"}:
            options["transport"] = _Shortcut()
        return make_client(**options)

    return make


class _Shortcut(httpx.AsyncBaseTransport):
    @cached_property
    def _usual(self) -> httpx.AsyncHTTPTransport:
        return httpx.AsyncHTTPTransport()

    async def aclose(self) -> None:
        if "_usual" in vars(self):
            await self._usual.aclose()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if request.url != _CHAT:
            return await self._usual.handle_async_request(request)
        start = b"%b %b HTTP/1.1" % (request.method.encode(), request.url.raw_path)
        lines = [start, *map(b": ".join, request.headers.raw), b"", await request.aread()]
        reply = bytearray()
        loop = asyncio.get_running_loop()
        with socket.create_connection(MODEL_ADDRESS) as line:
            line.setblocking(False)
            await loop.sock_sendall(line, b"\r\n".join(lines))
            while data := await loop.sock_recv(line, 1 << 16):
                reply += data
        # The catcher answers 200 and hangs up, or just hangs up.
        if not reply:
            raise httpx.RemoteProtocolError("The model hung up.", request=request)
        return httpx.Response(200, content=bytes(reply.partition(b"\r\n\r\n")[2]))
