"""A real server on a free loopback port."""

import threading
from contextlib import contextmanager

import httpx

from anubad import Translator
from anubad.server.app import create_app, listen, make_server
from anubad.server.guards import Access
from anubad.server.models import Models

PAIR = {"source": "en", "target": "as"}


class Client(httpx.Client):
    def ask(self, q, path="/translate", headers=None, **fields):
        return self.post(path, json=PAIR | {"q": q} | fields, headers=headers)

    def translate(self, q, **fields):
        return self.ask(q, **fields).raise_for_status().json()["translatedText"]


@contextmanager
def running(*folders, load=Translator, **access):
    server = make_server(create_app(Models(folders, load), Access(**access)))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with Client(base_url=url, timeout=120, trust_env=False, verify=False) as client:
                client.get("/health").raise_for_status()
                yield client
        finally:
            server.should_exit = True
            thread.join(10)
