"""Replicas: processes that each load a served model again, to answer a crowd on several cores.

In one process, HTTP and all the Python around the search share one core. Replicas are started when
a crowd first needs them, so a server with a single user never has any. They share the model's
mapped files, and read its corrections for themselves.

A replica is a spare: whatever it cannot do, the server does itself. It ends when its input does.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any

from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError

_Process = subprocess.Popen[bytes]
_GONE = (OSError, EOFError, pickle.UnpicklingError)


def translate_each(translator: Translator, texts: Sequence[str]) -> list[str]:
    """Texts of one line share a call. A longer one may have been corrected as a whole."""
    lines = [text for text in texts if "\n" not in text]
    done = iter(translator.translate(lines, range(len(lines))))
    return [translator.translate(text) if "\n" in text else next(done) for text in texts]


class Replicas:
    """Up to `count` processes with the translator that `load` makes. Threads may share it."""

    def __init__(self, load: Callable[[], Translator], count: int) -> None:
        self._load, self._unstarted = load, count
        self._idle: list[_Process] = []
        self._lock, self._is_closed = threading.Lock(), False

    def translate(self, texts: Sequence[str]) -> list[str] | None:
        """As `translate_each`. None if no replica is ready and idle, or if it failed."""
        with self._lock:
            process = self._idle.pop() if self._idle else None
            if not process and self._unstarted:
                self._unstarted -= 1
                threading.Thread(target=self._start, daemon=True).start()
        answer: list[str] | None = self._ask(process, texts) if process else None
        return answer

    def close(self) -> None:
        """End them all, each when it has given its answer."""
        with self._lock:
            idle, self._idle, self._unstarted, self._is_closed = self._idle, [], 0, True
        for process in idle:
            _end(process)

    def _start(self) -> None:
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with suppress(OSError):
            process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
            )
            self._ask(process, self._load)

    def _ask(self, process: _Process, message: object) -> Any:
        """Its answer. It is idle afterwards, unless it has gone or must go."""
        assert process.stdin and process.stdout
        try:
            _send(message, process.stdin)
            answer = pickle.load(process.stdout)
        except _GONE:
            _end(process)
            return None
        with self._lock:
            if not self._is_closed:
                self._idle.append(process)
                return answer
        _end(process)
        return answer


def _send(message: object, file: IO[bytes]) -> None:
    pickle.dump(message, file)
    file.flush()


def _end(process: _Process) -> None:
    with suppress(OSError), process:
        process.kill()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    translator = pickle.load(requests)()
    translator.translate("a b")  # loads the kernels before any request waits for that
    _send(None, answers)
    while True:
        try:
            _send(translate_each(translator, pickle.load(requests)), answers)
        except AnubadError:  # the server will meet it too, and knows what to do
            _send(None, answers)


if __name__ == "__main__":
    _serve(sys.stdin.buffer, sys.stdout.buffer)
