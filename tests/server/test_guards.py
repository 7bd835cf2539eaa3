"""Who may call the server, and how much it takes on."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from anubad import Translator
from anubad.cli import main
from anubad.server import limits
from tests.server.running import PAIR

CALLS = [
    "translate",
    "translate_file",
    "suggest",
    "detect",
    "matches",
    "page/models",
    "page/split",
    "page/trace",
    "page/learn",
    "page/forget",
    "page/read",
    "page/write",
    "page/corrections",
]
LONG = "wait " * 500


def held_translator():
    """A translator that stops at the word "wait" until released."""

    class Held(Translator):
        entered, release = threading.Semaphore(0), threading.Event()

        def translate(self, lines, documents=None):
            if any("wait" in line for line in lines):
                self.entered.release()
                assert self.release.wait(60)
            return super().translate(lines, documents)

    return Held


@pytest.mark.parametrize("origin", ["https://example.org", "null", "http://127.0.0.1:1"])
def test_another_site_can_neither_write_nor_read(client, origin):
    for call in CALLS:
        response = client.ask("tea", f"/{call}", {"Origin": origin}, s="কফি", model="smt")
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers
    assert client.translate("tea") == "চাহ"
    assert client.ask("tea", headers={"Origin": str(client.base_url)}).status_code == 200


def test_a_name_pointed_at_loopback_is_refused(client):
    hosts = ["example.org", "127.0.0.1.example.org:80", "localhost:5000", "[::1]", "[::1]:5000"]
    statuses = [client.get("/", headers={"Host": host}).status_code for host in hosts]
    assert statuses == [403, 403, 200, 200, 200]


def test_an_allowed_origin_may_call(start, starter_model):
    client = start(starter_model, origins=["https://example.org"])
    allowed = {"Origin": "https://example.org"}
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type",
    }
    for response in (
        client.options("/translate", headers=allowed | asking),
        client.ask("tea", headers=allowed),
    ):
        assert response.status_code == 200
        assert response.headers["access-control-allow-origin"] == "https://example.org"
    assert client.ask("tea", headers={"Origin": "https://example.com"}).status_code == 403


def test_every_call_needs_the_key(start, starter_model):
    client = start(starter_model, api_key="চাবি")
    for call in CALLS:
        for key in (None, "key", ["চাবি"]):
            assert client.ask("tea", f"/{call}", api_key=key).status_code == 403
    assert client.translate("tea", api_key="চাবি", headers={"Host": "example.org"}) == "চাহ"


def test_it_will_not_start_beyond_loopback_without_a_key_or_on_a_taken_port(client, monkeypatch):
    def serve(option):
        return CliRunner().invoke(
            main, ["serve", "--model=none", option], env={"ANUBAD_API_KEY": ""}
        )

    assert "cannot listen on 127.0.0.1" in serve(f"--port={client.base_url.port}").stderr
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    for host in ("0.0.0.0", "::", ""):
        assert "give an API key" in serve(f"--host={host}").stderr


def test_a_large_request_is_refused_before_it_is_sent(client):
    with socket.create_connection((client.base_url.host, client.base_url.port), 10) as connection:
        head = f"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**9}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_size_limits(client, monkeypatch):
    assert client.ask("a " * limits.TRACED_CHARACTERS, alternatives=1).status_code == 413
    monkeypatch.setattr(limits, "TEXT_BYTES", 1000)
    monkeypatch.setattr(limits, "FILE_BYTES", 3000)
    chunked = client.post("/translate", content=iter([b"q=" + b"a" * 600] * 2))
    assert (chunked.status_code, list(chunked.json())) == (413, ["error"])
    for size, status in ((2000, 200), (3000, 413)):
        files = {"file": ("a.txt", b"\n" * size)}
        assert client.post("/translate_file", data=PAIR, files=files).status_code == status


def test_slow_requests_fill_their_own_queue_and_block_no_others(start, starter_model, monkeypatch):
    monkeypatch.setattr(limits, "LONG_QUEUE", 2)
    held = held_translator()
    client = start(starter_model, load=held)
    with ThreadPoolExecutor(2) as pool:
        slow = [pool.submit(client.ask, LONG) for _ in range(2)]
        assert all(held.entered.acquire(timeout=60) for _ in slow)
        refused, short = client.ask(LONG), client.translate("tea")
        held.release.set()
    assert (refused.status_code, refused.headers["retry-after"], short) == (429, "1", "চাহ")
    assert [answer.status_code for answer in (*(s.result() for s in slow), client.ask(LONG))] == [
        200
    ] * 3
