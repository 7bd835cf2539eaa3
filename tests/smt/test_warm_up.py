"""The second process of a first run. It is worth starting only if it compiles what is then used."""

import subprocess
import sys

import pytest

from anubad_smt import warm_up
from anubad_smt.decode import decoder
from tests.models import SENTENCES, translate


def test_it_decodes_with_the_types_of_a_real_model(trained_starter):
    translate(trained_starter, SENTENCES[:1])
    compiled = list(decoder._decode_batch._linked)
    warm_up.decode_nothing()
    assert list(decoder._decode_batch._linked) == compiled


def test_it_starts_once_with_a_thread_to_spare_and_dies_with_a_failed_run(tmp_path, monkeypatch):
    started = []

    def start():
        started.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]))
        return started[-1]

    monkeypatch.setenv("ANUBAD_CACHE", str(tmp_path))
    monkeypatch.setattr(warm_up, "_start", start)
    for threads, processes in (1, 0), (2, 1), (2, 1):
        with pytest.raises(KeyError), warm_up.compiling_the_decoder(threads):
            raise KeyError
        assert len(started) == processes
    assert started[0].returncode
