"""Downloading, from a stand-in for the hub on the loopback interface."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_nmt.pretrained.base.files import locate
from tests.nmt.pretrained import tiny

NAME, REVISION, WEIGHTS = "team/tiny", "0123456789" * 4, "model.safetensors"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.reply()

    def do_GET(self):
        hub, name = self.server.hub, self.path.rpartition("/")[2]
        body = self.reply()
        if name == WEIGHTS:
            body = hub.spoil(body)[: hub.allowance]
            hub.allowance -= len(body)
        hub.sent[name] = hub.sent.get(name, 0) + len(body)
        self.wfile.write(body)

    def reply(self):
        files, status, headers = self.server.hub.files, 200, {"X-Repo-Commit": REVISION}
        if self.path == f"/api/models/{NAME}":
            info = {"id": NAME, "sha": REVISION, "cardData": {"license": "cc-by-nc-4.0"}}
            body = json.dumps(info | {"siblings": [{"rfilename": n} for n in files]}).encode()
        elif self.path.startswith(f"/{NAME}/resolve/{REVISION}/"):
            body = files[self.path.rpartition("/")[2]]
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()}"'
            if wanted := self.headers["Range"]:
                start = int(wanted.removeprefix("bytes=").rstrip("-"))
                headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
                status, body = 206, body[start:]
        else:
            status, body, headers = 404, b"", {"X-Error-Code": "RepoNotFound"}
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(published, tmp_path, monkeypatch):
    """It sends `allowance` more bytes of the weights, and then drops every connection."""
    files = {path.name: path.read_bytes() for path in published("marian-multi").iterdir()}
    files |= {"modeling.py": b"raise SystemExit", "pytorch_model.bin": b"the same, pickled"}
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.hub = SimpleNamespace(files=files, sent={}, allowance=10**9, spoil=bytes, server=server)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("ANUBAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 1000)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    yield server.hub
    server.shutdown()
    server.server_close()


def test_an_interrupted_download_gives_one_error_and_resumes(hub, capfd):
    hub.allowance = 50_000
    found = locate(NAME)
    assert "MB, licence cc-by-nc-4.0 (not for commercial use)" in capfd.readouterr().err
    assert WEIGHTS not in hub.sent
    with pytest.raises(AnubadError, match=f"^cannot download {NAME}: .*; run this again [^\n]*$"):
        found.fetch(found.weights)
    assert not (found.folder / WEIGHTS).exists() and "Error" not in capfd.readouterr().err

    hub.allowance = 10**9
    (path,) = locate(NAME).fetch(found.weights)
    assert path.read_bytes() == hub.files[WEIGHTS] and hub.sent[WEIGHTS] == path.stat().st_size

    hub.sent.clear()
    assert locate(NAME).fetch(found.weights) == [path] and not hub.sent


def test_a_damaged_download_is_not_kept(hub):
    hub.spoil, found = lambda body: body[::-1], locate(NAME)
    with pytest.raises(AnubadError, match="arrived damaged"):
        found.fetch(found.weights)
    hub.spoil = bytes
    assert found.fetch(found.weights)[0].read_bytes() == hub.files[WEIGHTS]


def test_a_wrong_name_and_a_dead_server_each_get_their_error(hub):
    with pytest.raises(AnubadError, match="no folder team/other, and no such model"):
        locate("team/other")
    hub.server.shutdown()
    hub.server.server_close()
    with pytest.raises(AnubadError, match=f"cannot download {NAME}: "):
        locate(NAME)


def test_what_cannot_be_used_is_refused_before_its_weights_come(
    hub, toy_corpus, tmp_path, monkeypatch
):
    with pytest.raises(AnubadError, match="does not translate Assamese to English"):
        tiny.train(NAME, toy_corpus, tmp_path / "model", "as-en")
    monkeypatch.setenv("ANUBAD_MEMORY_GB", "0.5")
    with pytest.raises(AnubadError, match="GB of memory"):
        tiny.train(NAME, toy_corpus, tmp_path / "model")
    assert "vocab.json" in hub.sent
    assert not {WEIGHTS, "modeling.py", "pytorch_model.bin"} & set(hub.sent)
