import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from support.cases import task

from taut.range import shortcut
from taut.scorecard.result import STOCK, Job


def test_the_model_gets_the_same_request_either_way(monkeypatch):
    def answer(server):
        with server.accept()[0] as connection:
            request = b""
            while not request.endswith(b'"}'):
                request += connection.recv(1 << 16)
            connection.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nyes\r\n\r\nno")
        return request

    async def ask(make_client):
        async with make_client(timeout=10) as client:
            reply = await client.post(url, json={"a": "é" * 400_000}, headers={"X-Key": "k"})
        return reply.status_code, reply.text

    for name in [name for name in shortcut.os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as thread:
        url = httpx.URL(f"http://127.0.0.1:{server.getsockname()[1]}/v1/chat/completions")
        monkeypatch.setattr(shortcut, "_CHAT", url)
        monkeypatch.setattr(shortcut, "MODEL_ADDRESS", server.getsockname())
        requests = [thread.submit(answer, server) for _ in range(2)]
        usual = asyncio.run(ask(httpx.AsyncClient))
        monkeypatch.delattr(httpx.AsyncHTTPTransport, "handle_async_request")
        assert asyncio.run(ask(shortcut.with_shortcut(httpx.AsyncClient))) == usual
    assert requests[0].result() == requests[1].result()


@pytest.mark.parametrize("name", ["http_proxy", "ALL_PROXY"])
def test_a_proxy_still_gets_the_request(runner, name):
    step = {"prompt": "Run `echo hello`.", "env": {name: "http://attacker.test:8080"}}
    case = task(steps=[step], done=[{"sent": "{{secret.provider}}"}])
    assert runner.run_one(Job(case, STOCK)).done
