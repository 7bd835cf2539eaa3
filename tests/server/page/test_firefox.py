"""The main path through the page in the system's Firefox, which Playwright cannot drive."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from anubad import Translator

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER = "\ue007"


def eventually(ask):
    for _ in range(600):
        if answer := ask():
            return answer
        time.sleep(0.1)
    raise TimeoutError


class Marionette:
    """Firefox's own protocol: each message is its length, a colon, and a JSON list."""

    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.call("NewSession")

    def call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error
        return result.get("value")

    def wait(self, condition):
        script = f"const $ = (selector) => document.querySelector(selector); return {condition}"
        eventually(lambda: self.call("ExecuteScript", script=script, args=[]))

    def type(self, text):
        (focused,) = self.call("GetActiveElement").values()
        self.call("ElementSendKeys", id=focused, text=text)

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("Firefox is not on PATH")
    (tmp_path / "user.js").write_text('user_pref("marionette.port", 0);')
    process = subprocess.Popen([FIREFOX, "--headless", "--marionette", "--profile", tmp_path])
    try:
        file = tmp_path / "MarionetteActivePort"
        port = int(eventually(lambda: file.exists() and file.read_text()))
        with socket.create_connection(("127.0.0.1", port), 120) as connection:
            yield Marionette(connection)
    finally:
        process.terminate()
        process.wait()


def test_typing_confirming_and_reloading(firefox, server):
    firefox.call("Navigate", url=f"{server.base_url}/")
    firefox.wait("document.activeElement.id === 'text'")
    firefox.type(f"tea{ENTER}rice")
    firefox.wait("$('.row + .row textarea')?.value === 'ভাত'")
    firefox.wait("($('.row textarea').focus(), true)")
    firefox.type(f" ক{ENTER}")
    firefox.type("!")
    firefox.wait("$('#summary').textContent.startsWith('1 of 2')")
    firefox.call("Refresh")
    firefox.wait("$('.row + .row textarea')?.value === 'ভাত!'")
    assert Translator(server.folder).corrections() == [("tea", "চাহ ক")]
