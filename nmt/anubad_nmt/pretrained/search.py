"""Beam search and scoring with CTranslate2, in subwords."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from anubad_corpora.core.errors import AnubadError
from anubad_nmt.pretrained.settings import SearchSettings
from anubad_nmt.pretrained.subwords import WORD_START, Codec, Pieces

_BATCH_TOKENS = 1024
_SCORED_TOKENS = 200  # fewer, since each has a score for the whole vocabulary at once
_THREADS_A_BATCH = 4  # more gain little on one batch, so further threads take other batches
# Search ends when so many times the beam's size have finished, even if the best has not. At 1,
# hypotheses that break off early fill the list, and one of them wins.
_PATIENCE = 2
_REPEAT = 4  # subwords
_COPIED = 0.7  # the share of its subwords that an untranslated sentence has from its source


class Input(NamedTuple):
    """A sentence, and the sentence before it with its translation."""

    source: Pieces
    previous_source: Pieces
    previous_target: Pieces


class Output(NamedTuple):
    """One translation of a sentence, without its context."""

    pieces: Pieces
    source: Pieces
    attention: NDArray[np.float64]  # (pieces, source), at the step after each piece; or empty
    has_context: bool
    is_finished: bool


class Search:
    """A converted model. Threads may share it."""

    def __init__(self, folder: Path, codec: Codec, settings: SearchSettings, threads: int) -> None:
        self._codec, self._settings = codec, settings
        together = max(n for n in range(1, _THREADS_A_BATCH + 1) if threads % n == 0)
        try:
            self._model = ctranslate2.Translator(
                str(folder), intra_threads=together, inter_threads=threads // together
            )
        except RuntimeError as error:
            raise AnubadError(f"cannot load the network in {folder}: {error}") from error

    def best(self, inputs: Sequence[Input], with_attention: bool) -> list[Output]:
        """The best translation of each input.

        A model that was trained on single sentences may end after the context, and is then made
        to go on. If it still loses its place, the sentence is translated alone. A translation that
        never ends is searched for again without repeats.
        """
        found = [best for best, *_ in self._search(inputs, return_attention=with_attention)]

        def again(is_faulty: Callable[[Output], bool], given: Sequence[Input], **how: Any) -> None:
            chosen = [at for at, output in enumerate(found) if is_faulty(output)]
            lists = self._search(
                [given[at] for at in chosen], return_attention=with_attention, **how
            )
            for at, (best, *_) in zip(chosen, lists, strict=True):
                found[at] = best

        alone = [Input(one.source, [], []) for one in inputs]
        again(lambda output: not output.pieces, inputs, must_go_on=True)
        again(_lost_its_place, alone)
        again(lambda output: not output.is_finished, alone, no_repeat_ngram_size=_REPEAT)
        return found

    def ranked(self, inputs: Sequence[Input], count: int) -> list[list[Output]]:
        """Up to `count` sound translations of each input, best first."""
        beam = max(count, self._settings.beam)
        lists = self._search(inputs, must_go_on=True, num_hypotheses=count, beam_size=beam)
        return [[o for o in found if o.is_finished and not _lost_its_place(o)] for found in lists]

    def score(self, inputs: Sequence[Input], targets: Sequence[Pieces]) -> list[float]:
        """log P(target and its end | input) for each pair."""
        sources, prefixes = self._compose(inputs)
        whole = [prefix + target for prefix, target in zip(prefixes, targets, strict=True)]
        if max(map(len, sources + whole), default=0) >= (most := self._codec.prompt.positions):
            raise AnubadError(f"this model cannot score a sentence of {most} subwords or more")
        results = self._model.score_batch(
            sources, whole, max_batch_size=_SCORED_TOKENS, batch_type="tokens", max_input_length=0
        )
        return [sum(r.log_probs[len(p) :]) for r, p in zip(results, prefixes, strict=True)]

    def _compose(self, inputs: Sequence[Input]) -> tuple[list[Pieces], list[Pieces]]:
        return (
            [self._codec.encoder_input(one.source, one.previous_source) for one in inputs],
            [self._codec.decoder_prefix(one.previous_target) for one in inputs],
        )

    def _search(
        self, inputs: Sequence[Input], must_go_on: bool = False, **options: Any
    ) -> list[list[Output]]:
        """Search with CTranslate2's options, whose limits on length hold for a whole call.

        So inputs go in groups with the same limits, and none depends on its neighbours. Forbidding
        an end after the context makes the groups small, so it is done only on request.
        """
        prompt, (sources, prefixes) = self._codec.prompt, self._compose(inputs)
        groups = defaultdict(list)
        for at, one in enumerate(inputs):
            limit = 1 << (len(prefixes[at]) + 2 * len(one.source) + 32).bit_length()
            least = len(prefixes[at] if must_go_on else prompt.target_prefix) + 1
            groups[least, min(limit, prompt.positions - 1)].append(at)
        pending: dict[int, Any] = {}
        for (least, limit), members in groups.items():
            results = self._model.translate_batch(
                [sources[at] for at in members],
                [prefixes[at] for at in members],
                asynchronous=True,
                max_batch_size=_BATCH_TOKENS,
                batch_type="tokens",
                max_input_length=0,
                max_decoding_length=limit,
                min_decoding_length=least,
                length_penalty=self._settings.length_penalty,
                patience=_PATIENCE,
                disable_unk=True,
                return_end_token=True,
                **{"beam_size": self._settings.beam} | options,
            )
            pending.update(zip(members, results, strict=True))
        return [
            self._outputs(one, len(prefixes[at]), pending[at].result())
            for at, one in enumerate(inputs)
        ]

    def _outputs(self, given: Input, start: int, result: Any) -> list[Output]:
        outputs = []
        for number, written in enumerate(result.hypotheses):
            is_finished = written[-1] == self._codec.prompt.end
            pieces, attention = written[start:-1], np.empty((0, 0))
            if result.attention:
                rows = np.array(result.attention[number])
                attention = rows[start + 1 :, -len(given.source) - 1 : -1]
            has_context = bool(given.previous_source)
            outputs.append(Output(pieces, given.source, attention, has_context, is_finished))
        return outputs


def _lost_its_place(output: Output) -> bool:
    """Whether a translation in context is unlike its source in length, or starts inside a word.

    A copy of the source counts too: after one untranslated sentence, a model would copy the rest.
    """
    if not output.has_context:
        return False
    written, read = len(output.pieces), len(output.source)
    if not (output.is_finished and max(0, read / 2 - 1) < written <= 2 * read + 6):
        return True
    if not (output.pieces[0].startswith(WORD_START) or output.pieces[0].isalpha()):
        return True
    words = [piece for piece in output.pieces if piece.islower()]  # names are copied rightly
    return len(words) > 1 and sum(word in output.source for word in words) > _COPIED * len(words)
