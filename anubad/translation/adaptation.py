"""Online adaptation of an engine to the user's corrections.

Tokenising and aligning thousands of them would slow every start, so each result is cached.
"""

from collections.abc import Sequence

from anubad.model.manifest import Model
from anubad.offsets import Edit, Rewrite
from anubad.translation.alignment_cache import digest_of
from anubad.translation.corrections import Correction, Corrections
from anubad.translation.masking import mask
from anubad.translation.placeholders import scan
from anubad_corpora.core.engine import Adaptable, AlignedPair, Engine
from anubad_corpora.text.accelerators import strip_translation
from anubad_corpora.text.processor import TextProcessor


class Adapter:
    """Adapts one trained engine, aligning only the corrections that it has not seen before."""

    def __init__(
        self,
        engine: Adaptable,
        model: Model,
        source: TextProcessor,
        target: TextProcessor,
        file: Corrections,
    ) -> None:
        self._engine, self._source, self._target, self._file = engine, source, target, file
        self._stages = " ".join(stage.folder.name for stage in model.stages.values())
        self._aligned: dict[str, AlignedPair] = {}  # by the digest of a correction

    def adapt(self, corrections: Sequence[Correction]) -> Engine:
        """The engine, knowing these corrections and no others."""
        wanted = {digest_of(correction): correction for correction in corrections}
        cached, aligned = self._file.cache.read(self._stages), self._aligned
        self._aligned = {
            digest: aligned.get(digest) or AlignedPair(*cached[digest])
            for digest in wanted
            if digest in aligned or digest in cached
        }
        new = [digest for digest in wanted if digest not in self._aligned]
        if new and (pairs := self._engine.align([self._encode(wanted[d]) for d in new])):
            added = dict(zip(new, pairs, strict=True))
            self._aligned |= added
            self._file.cache_alignments(self._stages, added)
        return self._engine.adapted([self._aligned[d] for d in wanted if d in self._aligned])

    def _encode(self, correction: Correction) -> tuple[str, str]:
        """The pair as the engine would see it, with the same mask tokens on both sides."""
        masked, target = mask(correction.source, self._source), correction.target
        waiting: dict[str, list[str]] = {}
        for token, original in reversed(masked.originals.items()):
            waiting.setdefault(original.text, []).append(token)
        edits = [
            Edit(start, stop, tokens.pop())
            for start, stop, _ in (scan(target) if waiting else ())
            if (tokens := waiting.get(target[start:stop]))
        ]
        target = Rewrite(target, edits).text
        target = strip_translation(target, masked.accelerator) if masked.accelerator else target
        return self._source.encode(masked.rewrite.text), self._target.encode(target)
