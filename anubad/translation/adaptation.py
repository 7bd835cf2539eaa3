"""Teaching the phrase-based engine the user's corrections.

Tokenising and aligning thousands of them would slow every start, so each result is cached.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from anubad.model.manifest import Model
from anubad.offsets import Edit, Rewrite
from anubad.translation.alignment_cache import digest_of
from anubad.translation.corrections import Correction, Corrections
from anubad.translation.masking import mask
from anubad.translation.placeholders import scan
from anubad_corpora.text.accelerators import strip_translation
from anubad_corpora.text.processor import TextProcessor
from anubad_smt.engine import PhraseEngine
from anubad_smt.online.index import AlignedPair


class Adapter:
    def __init__(
        self, model: Model, source: TextProcessor, target: TextProcessor, file: Corrections
    ) -> None:
        self._source, self._target, self._file = source, target, file
        self._stages = " ".join(stage.folder.name for stage in model.stages.values())
        self._lessons: dict[str, AlignedPair] = {}  # by the digest of a correction

    def teach(self, engine: Any, corrections: Sequence[Correction]) -> Any:
        """The untaught `engine`, knowing these corrections and no others."""
        if hasattr(engine, "phrase_engine"):
            return replace(engine, phrase_engine=self.teach(engine.phrase_engine, corrections))
        if engine.memory.aligner is None:
            return engine
        digests = list(map(digest_of, corrections))
        cached, held = self._file.cache.read(self._stages), self._lessons
        self._lessons = {
            d: held.get(d) or AlignedPair(*cached[d]) for d in digests if d in held or d in cached
        }
        new = {
            d: own for d, own in zip(digests, corrections, strict=True) if d not in self._lessons
        }
        if new and engine.memory.aligner.exists():  # retraining may have taken it away
            self._study(engine, new)
        lessons = [self._lessons[digest] for digest in digests if digest in self._lessons]
        memory = replace(engine.memory, lessons=lessons, table=engine.decoder.table)
        return replace(engine, memory=memory)

    def _study(self, engine: PhraseEngine, new: dict[str, Correction]) -> None:
        lessons = engine.learning(list(map(self._encode, new.values()))).memory.lessons
        studied = dict(zip(new, lessons, strict=True))
        self._lessons |= studied
        self._file.cache_lessons(self._stages, studied)

    def _encode(self, correction: Correction) -> tuple[str, str]:
        """The pair as the engine would see it, with the same stand-ins on both sides."""
        masked, target = mask(correction.source, self._source), correction.target
        waiting: dict[str, list[str]] = {}
        for stand_in, held in reversed(masked.held.items()):
            waiting.setdefault(held.text, []).append(stand_in)
        edits = [
            Edit(start, stop, own.pop())
            for start, stop, _ in (scan(target) if waiting else ())
            if (own := waiting.get(target[start:stop]))
        ]
        target = Rewrite(target, edits).text
        target = strip_translation(target, masked.accelerator) if masked.accelerator else target
        return self._source.encode(masked.rewrite.text), self._target.encode(target)
