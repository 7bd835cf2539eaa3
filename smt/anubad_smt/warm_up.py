"""Compiling the decoder in a second process, while the first compiles the trainers and trains.

numba compiles one kernel at a time, when it is first called. So on a first run the decoder, which
is half of the work, would wait for everything else. This process calls it on a model of nothing,
and leaves the machine code in the cache. If it fails, training compiles the decoder as usual.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.decode.decoder import Decoder
from anubad_smt.decode.options import Source
from anubad_smt.features.standard import index_features
from anubad_smt.kernels.jit import cache_folder
from anubad_smt.lm.automaton import compile_automaton
from anubad_smt.lm.ngrams import NGrams
from anubad_smt.phrases.table import STANDARD_SCORES, PhraseTable, entry_type
from anubad_smt.tune.tuner import DevSet


@contextmanager
def compiling_the_decoder(threads: int) -> Iterator[None]:
    """Start that process if it is needed and there is a thread to spare, and wait for it after."""
    with ExitStack() as stack:
        process = None
        if threads > 1:
            with suppress(OSError):
                # This fails if the folder is there already, and if nothing could be saved in it.
                cache_folder(Decoder.decode).mkdir(parents=True)
                process = stack.enter_context(_start())
        try:
            yield
        except BaseException:
            if process:
                process.kill()
            raise


def _start() -> subprocess.Popen[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    nothing = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, env=environment)


def decode_nothing() -> None:
    """Decode an unknown word and score the result, with the types that a real model has."""
    words = Vocabulary()
    entries = np.zeros(0, entry_type(STANDARD_SCORES, 1))
    table = PhraseTable(np.zeros(0, np.int64), np.zeros(1, np.int32), entries, words, words)
    ids, logs = np.arange(words.size, dtype=np.int32), np.zeros(words.size, np.float32)
    model = compile_automaton([NGrams(0 * ids, ids, 0 * ids, logs, logs)])
    weights = index_features(1, STANDARD_SCORES).initial_weights()
    decoder = Decoder(table, words, (model,), (None,), weights)
    DevSet(decoder, [Source(["word"])], ["word"]).score(decoder)


if __name__ == "__main__":
    decode_nothing()
