"""Stalled clients are dropped; slow ones, and those that wait for the server, are not."""

import select
import socket
import threading
import time
from contextlib import suppress

import pytest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from anubad.server import limits
from anubad.server.app import listen, make_server

PERIOD = 0.25
LARGE = 20_000_000  # more than the system's buffers hold


def post(path, length):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


@pytest.fixture
def connection(monkeypatch):
    """A socket to a server of three small routes, and that server's open connections."""
    monkeypatch.setattr(limits, "STALL_SECONDS", PERIOD)

    async def count(request):
        with suppress(ClientDisconnect):
            return JSONResponse(len(await request.body()))
        return Response()

    def slow(request):
        time.sleep(3 * PERIOD)
        return JSONResponse(None)

    def large(request):
        return Response(bytes(LARGE))

    routes = [Route(f"/{call.__name__}", call, methods=["POST"]) for call in (count, slow, large)]
    server = make_server(Starlette(routes=routes))
    with listen("127.0.0.1", 0) as listener:
        address = listener.getsockname()
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            time.sleep(0.01)
        with socket.create_connection(address, timeout=60) as client:
            yield client, server.server_state.connections
        server.should_exit = True
        thread.join(10)


def read_until_closed(client):
    received = bytearray()
    with suppress(ConnectionResetError):
        while data := client.recv(1 << 20):
            received += data
    return received


@pytest.mark.parametrize(
    "sent",
    [b"", post("/count", 9)[:30], post("/count", 9) + b"half", post("/count", 0) + b"POST /co"],
    ids=["nothing", "headers", "body", "second request"],
)
def test_a_client_that_stops_sending_is_dropped(connection, sent):
    client, _ = connection
    client.sendall(sent)
    assert read_until_closed(client).count(b"200 OK") == sent.count(b"Length: 0")


def test_a_byte_now_and_then_does_not_keep_a_connection(connection):
    client, _ = connection
    client.sendall(post("/count", 500))
    with suppress(ConnectionError):
        while not select.select([client], [], [], PERIOD / 5)[0]:
            client.sendall(b"x")
    assert not read_until_closed(client)


def test_a_client_that_does_not_read_is_dropped(connection):
    client, open_connections = connection
    client.sendall(post("/large", 0))
    client.recv(1)
    for _ in range(600):
        if open_connections:
            time.sleep(0.1)
    assert not open_connections
    assert len(read_until_closed(client)) < LARGE


def test_a_steady_upload_may_take_many_periods(connection):
    client, _ = connection
    client.sendall(post("/count", 100 * limits.STALL_BYTES))
    for _ in range(100):
        client.sendall(bytes(limits.STALL_BYTES))
        time.sleep(PERIOD / 30)
    assert read_until_closed(client).endswith(b"%d" % (100 * limits.STALL_BYTES))


def test_a_slow_answer_is_waited_for(connection):
    client, _ = connection
    client.sendall(post("/slow", 0))
    assert read_until_closed(client).startswith(b"HTTP/1.1 200")
