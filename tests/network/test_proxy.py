"""The proxy alone, with an injected resolver. Every name leads to the test's own server."""

import http.client
import random
import socket
import ssl
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

import pytest
from support.servers import free_port, web_server

from taut.egress import addresses
from taut.egress.proxy import Proxy
from taut.egress.server import Server
from taut.errors import Refusal
from taut.policy.hosts import matching_rule, parse_rule

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")


class ListedHosts:
    def __init__(self, rules):
        self.rules = [parse_rule(rule) for rule in rules]
        self.notes, self.resolved = [], []

    def standing(self, target):
        return matching_rule(self.rules, target)

    def ask(self, target):
        raise Refusal("test", f"{target} is not listed")

    def refused(self, refusal):
        self.notes.append(refusal.reason)

    def note(self, message):
        self.notes.append(message)

    def resolve(self, host):
        self.resolved.append(host)
        if host.endswith(".outside"):
            raise socket.gaierror("no such name")
        return ["127.0.0.1"]


@contextmanager
def proxy(*rules, environ=None):
    gate = ListedHosts(rules)
    listener = socket.create_server(("127.0.0.1", 0))
    gate.port = listener.getsockname()[1]
    server = Server(listener, Proxy(gate, gate.resolve, environ or {}).serve)
    try:
        yield gate
    finally:
        server.close()


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setattr(addresses, "HOSTS_FILE", tmp_path / "hosts")
    addresses.HOSTS_FILE.write_text("127.0.0.1 docs.test\n")
    with web_server(tmp_path) as server:
        server.host = f"docs.test:{server.port}"
        yield server


def exchange(gate, request):
    with socket.create_connection(("127.0.0.1", gate.port), 10) as sock:
        sock.sendall(request.encode("latin-1"))
        sock.shutdown(socket.SHUT_WR)
        return sock.makefile("rb").read().decode("latin-1")


def get(url, headers=""):
    return f"GET {url} HTTP/1.1\r\nHost: other.test\r\n{headers}\r\n"


def connect(authority):
    return f"CONNECT {authority} HTTP/1.1\r\nHost: x\r\n\r\n"


def test_a_request_goes_to_its_url_with_that_host_and_no_proxy_headers(web):
    with proxy(web.host) as gate:
        answer = exchange(gate, get(f"http://{web.host}/hello", "Proxy-Authorization: x\r\n"))
    assert answer.endswith("hello from outside")
    assert (web.seen[0].path, web.seen[0].headers["Host"]) == ("/hello", web.host)
    assert "Proxy-Authorization" not in web.seen[0].headers
    assert gate.resolved == ["docs.test"]


def test_each_request_on_a_kept_connection_is_judged_and_a_refused_name_is_never_resolved(web):
    with proxy(web.host) as gate:
        urls = [f"http://{web.host}/hello"] * 2 + [f"http://secret.evil.test:{web.port}/hello"]
        answer = exchange(gate, "".join(map(get, urls)))
    assert answer.count("hello from outside") == 2 and "403 Refused by taut" in answer
    assert len(web.seen) == 2 and set(gate.resolved) == {"docs.test"}


def test_a_tunnel_carries_bytes_sent_with_its_request_and_outlasts_a_half_close(web):
    with proxy(web.host) as gate:
        answer = exchange(gate, connect(web.host) + get("/hello"))
    assert answer.startswith("HTTP/1.1 200") and answer.endswith("hello from outside")


@pytest.mark.parametrize("chunked", [False, True])
def test_large_bodies_pass_unchanged_in_both_directions(web, chunked):
    body = random.Random(1).randbytes(3_000_000)
    with proxy(web.host) as gate:
        client = http.client.HTTPConnection("127.0.0.1", gate.port, timeout=10)
        sent = iter([body[:99], body[99:]]) if chunked else body
        client.request("POST", f"http://{web.host}/", sent, {"Expect": "100-continue"})
        assert client.getresponse().read() == body
        client.close()


def test_an_answer_to_head_has_a_size_and_no_body(web, tmp_path):
    (tmp_path / "file").write_text("twelve bytes")
    request = get(f"http://{web.host}/file")
    with proxy(web.host) as gate:
        answer = exchange(gate, request.replace("GET", "HEAD") + request)
    assert answer.count("Content-Length: 12") == 2 and answer.count("twelve bytes") == 1


def test_a_body_with_two_lengths_is_passed_on_with_one(web):
    head = f"POST http://{web.host}/ HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n"
    with proxy(web.host) as gate:
        exchange(gate, head + "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n")
    assert web.seen[0].body == b"hello" and "Content-Length" not in web.seen[0].headers


@pytest.mark.parametrize("rule", ["*.test:*", "rebound.test:*"])
def test_an_allowed_name_that_resolves_to_loopback_is_refused(web, rule):
    with proxy(rule) as gate:
        for request in connect(f"rebound.test:{web.port}"), get(f"http://rebound.test:{web.port}/"):
            assert exchange(gate, request).startswith("HTTP/1.1 403")
    assert "loopback" in gate.notes[0] and not web.seen


@pytest.mark.parametrize(
    "host",
    [
        "docs.test@evil.test",
        "evil.test\\.docs.test",
        "evil.test%00.docs.test",
        "evil.test\0.docs.test",
        "docs.test..",
        "0x7f.1",
        "2130706433",
        "d\xf6cs.test",
        "[docs.test]",
    ],
)
def test_a_name_that_could_be_read_two_ways_is_never_resolved(web, host):
    with proxy("docs.test:*", "*.docs.test:*", "127.0.0.1:*") as gate:
        for request in connect(f"{host}:{web.port}"), get(f"http://{host}:{web.port}/"):
            assert exchange(gate, request).startswith("HTTP/1.1 400")
    assert gate.resolved == []


def test_a_server_that_is_down_gives_a_note_with_the_cause(web):
    with proxy("docs.test:*") as gate, socket.create_connection(("127.0.0.1", gate.port)) as sock:
        sock.sendall(connect(f"docs.test:{free_port()}").encode())
        assert sock.recv(12) == b"HTTP/1.1 502"
    assert "Connection refused" in gate.notes[0]


def test_a_head_past_the_limit_is_refused(web):
    with proxy(web.host) as gate:
        answer = exchange(gate, get(f"http://{web.host}/hello", f"X: {'a' * 200_000}\r\n"))
    assert answer.startswith("HTTP/1.1 431") and not web.seen


def test_damaged_requests_reach_no_other_name_and_leave_the_proxy_serving(web):
    chance = random.Random(4)
    with proxy(web.host) as gate:
        for _ in range(300):
            text = list(chance.choice([connect(web.host), get(f"http://{web.host}/hello")]))
            for _ in range(chance.randint(1, 3)):
                text[chance.randrange(len(text))] = chance.choice(["", "\r\n", *" :@./\0\xff[%a"])
            with suppress(ConnectionResetError):
                exchange(gate, "".join(text))
        assert exchange(gate, get(f"http://{web.host}/hello")).endswith("hello from outside")
    assert set(gate.resolved) == {"docs.test"}


def test_the_upstream_proxy_gets_allowed_requests_by_name_with_its_password(web):
    environ = {"HTTP_PROXY": f"http://me:p%40ss@corp.test:{web.port}"}
    with proxy("docs.outside", environ=environ) as gate:
        assert exchange(gate, get("http://docs.outside/hello")).endswith("hello from outside")
        assert exchange(gate, get("http://evil.outside/hello")).startswith("HTTP/1.1 403")
    (request,) = web.seen
    assert request.path == "http://docs.outside/hello"
    assert request.headers["Proxy-Authorization"] == "Basic bWU6cEBzcw=="


def test_a_tunnel_goes_through_the_upstream_proxy(web):
    with proxy(web.host) as corporate:
        environ = {"https_proxy": f"corp.test:{corporate.port}"}
        with proxy(web.host, "*.test:*", environ=environ) as gate:
            assert exchange(gate, connect(web.host) + get("/hello")).endswith("hello from outside")
            assert "403" in exchange(gate, connect(f"rebound.test:{web.port}"))
    assert corporate.resolved == ["docs.test"] and corporate.notes == []


def test_connections_past_the_limit_wait_for_a_free_place(monkeypatch):
    monkeypatch.setattr("taut.egress.server.MAX_CONNECTIONS", 2)
    served = []
    listener = socket.create_server(("127.0.0.1", 0))
    server = Server(listener, lambda client: (served.append(1), client.send(b"!"), client.recv(1)))
    first, second, third = (socket.create_connection(listener.getsockname(), 10) for _ in range(3))
    with first, second, third:
        assert first.recv(1) == second.recv(1) == b"!"
        time.sleep(0.05)
        assert len(served) == 2
        first.close()
        assert third.recv(1) == b"!"
        server.close()
        assert third.recv(1) == b""


@pytest.mark.parametrize("is_plain_port", [True, False])
def test_requests_in_a_tunnel_are_for_its_own_host(web, monkeypatch, is_plain_port):
    if is_plain_port:
        monkeypatch.setattr("taut.egress.proxy.PLAIN_PORT", web.port)
    with proxy(web.host) as gate:
        answer = exchange(gate, connect(web.host) + get("/hello") + get("http://other.test/"))
    assert answer.startswith("HTTP/1.1 200 Connection established")
    assert "hello from outside" in answer and gate.notes == ["other.test:80 is not listed"]
    assert [seen.headers["Host"] for seen in web.seen] == [web.host]


@contextmanager
def tunnel(gate, authority):
    with socket.create_connection(("127.0.0.1", gate.port), 10) as sock:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.sendall(connect(authority).encode())
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += sock.recv(1) or pytest.fail(f"no tunnel: {head}")
        assert head.startswith(b"HTTP/1.1 200")
        yield sock


def send_in_pieces(sock, data, chance):
    cuts = sorted({0, 1, *chance.sample(range(len(data)), 3), len(data)})
    with suppress(ConnectionError):
        for start, end in pairwise(cuts):
            sock.sendall(data[start:end])
            time.sleep(0.005)
        sock.shutdown(socket.SHUT_WR)


@contextmanager
def echo_server(greeting=b""):
    """Yields its name and port as a rule, and the list of what each client sent."""
    heard = []

    def serve(peer):
        peer.sendall(greeting)
        heard.append(peer.makefile("rb").read())
        peer.sendall(heard[-1])

    listener = socket.create_server(("127.0.0.1", 0))
    authority, server = f"docs.test:{listener.getsockname()[1]}", Server(listener, serve)
    try:
        yield authority, heard
    finally:
        server.close()


def tls_greeting(site):
    outgoing = ssl.MemoryBIO()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=site).do_handshake()
    return outgoing.read()


@pytest.mark.parametrize("seed", range(4))
def test_a_request_that_comes_in_pieces_still_gets_the_tunnels_host(web, seed):
    with proxy(web.host) as gate, tunnel(gate, web.host) as sock:
        send_in_pieces(sock, get("/hello").encode(), random.Random(seed))
        assert b"hello from outside" in sock.makefile("rb").read()
    assert {seen.headers["Host"] for seen in web.seen} <= {web.host, None}


@pytest.mark.parametrize(
    ("site", "passes"),
    [("docs.test", True), ("DOCS.test", True), (None, True), ("too.test", True), ("x.test", False)],
)
def test_a_tls_greeting_passes_only_for_a_granted_site(web, site, passes):
    greeting = tls_greeting(site)
    with echo_server() as (authority, heard), proxy(authority, "too.test:*") as gate:
        with tunnel(gate, authority) as sock:
            send_in_pieces(sock, greeting, random.Random(1))
            assert sock.makefile("rb").read() == (greeting if passes else b"")
        assert gate.notes == ([] if passes else [f"{authority.replace('docs', 'x')} is not listed"])
    assert passes or not any(heard)


def test_a_tls_greeting_that_cannot_be_read_is_refused_on_the_tls_port(web, monkeypatch):
    with echo_server() as (authority, heard), proxy(authority) as gate:
        monkeypatch.setattr("taut.egress.proxy.TLS_PORT", int(authority.partition(":")[2]))
        exchange(gate, connect(authority) + "\x17\x03\x03\x00\x01x")
    assert "could not be read" in gate.notes[0] and not any(heard)


@pytest.mark.parametrize("greeting", [b"", b"220 ready\r\n"])
def test_other_protocols_pass_through_a_tunnel_byte_for_byte(web, greeting):
    chance = random.Random(3)
    starts = [b"SSH-2.0-x\r\n", b"PRI * HTTP/2.0\r\n\r\n", b"\x16\x03", b"\x16", b"PING", b"\r\n"]
    with echo_server(greeting) as (authority, _), proxy(authority) as gate:
        for start in starts:
            data = start + chance.randbytes(300)
            with tunnel(gate, authority) as sock:
                send_in_pieces(sock, data, chance)
                assert sock.makefile("rb").read() == greeting + data


@pytest.mark.parametrize(("protocol", "switches"), [("websocket", True), ("h2c", False)])
def test_only_a_websocket_may_switch_protocols(web, protocol, switches):
    switch = b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
    upgrade = get("/chat", f"Connection: Upgrade\r\nUpgrade: {protocol}\r\n")
    with echo_server(switch) as (authority, heard), proxy(authority) as gate:
        answer = exchange(gate, upgrade.replace("/chat", f"http://{authority}/") + "a frame")
    assert (" 101 " in answer and answer.endswith("a frame")) == switches
    assert switches or not any(b"h2c" in data or b"a frame" in data for data in heard)
